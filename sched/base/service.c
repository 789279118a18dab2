#include "base/service.h"

#include "base/descriptor.h"
#include "base/layout.h"
#include "base/service_user.h"
#include "base/text.h"

#include <fcntl.h>
#include <jansson.h>
#include <malloc.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static atomic_bool stopping;
static char log_path[64]; /* "" unless standard error is that file */

static void note_stop(int signal_number G_GNUC_UNUSED)
{
    stopping = true;
}

static bool is_standard_error(const char *path)
{
    struct stat named, open;

    return stat(path, &named) == 0 && fstat(STDERR_FILENO, &open) == 0 &&
           named.st_ino == open.st_ino && named.st_dev == open.st_dev;
}

/* Until there is a new file, lines go on into the one that was moved away. */
static void follow_rotation(void)
{
    if (!*log_path || is_standard_error(log_path))
        return;
    g_auto(Descriptor) log = open(log_path, O_WRONLY | O_APPEND | O_CLOEXEC);

    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
}

static void write_log_line(const char *domain G_GNUC_UNUSED, GLogLevelFlags level,
                           const char *message, void *data G_GNUC_UNUSED)
{
    if (level & (G_LOG_LEVEL_DEBUG | G_LOG_LEVEL_INFO))
        return;
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format_iso8601(now);
    g_autofree char *line = text_printable(span_of(message), false);
    json_t *fields = json_pack("{ss ss ss}", "time", time, "level",
                               level & G_LOG_LEVEL_MESSAGE ? "info" : "warning", "message", line);
    g_autofree char *json = json_dumps(fields, JSON_COMPACT);

    json_decref(fields);
    follow_rotation();
    fprintf(stderr, "%s\n", json);
}

static void start_log(const char *program)
{
    const char *dash = strrchr(program, '-');

    snprintf(log_path, sizeof log_path, PATH_LOG "/%s.log", dash ? dash + 1 : program);
    if (!is_standard_error(log_path))
        *log_path = '\0';
    g_log_set_default_handler(write_log_line, NULL);
}

void service_start_privileged(int argc, char **argv)
{
    struct sigaction stop = {.sa_handler = note_stop};

    if (argc != 2 || chdir(argv[1]) != 0) {
        fprintf(stderr, "usage: %s PROJECT_FOLDER\n`tender up` starts this service.\n", argv[0]);
        exit(2);
    }
    start_log(argv[0]);
    /* With malloc's eight heaps for each core, memory creeps up as threads take turns in them. */
    mallopt(M_ARENA_MAX, (int)g_get_num_processors());
    signal(SIGPIPE, SIG_IGN);
    sigaction(SIGTERM, &stop, NULL);
    sigaction(SIGINT, &stop, NULL);
}

void service_start(int argc, char **argv)
{
    service_start_privileged(argc, argv);
    service_user_assume();
}

bool service_stopping(void)
{
    return stopping;
}

static sigset_t block_stop_signals(void)
{
    sigset_t signals, before;

    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals, &before);
    return before;
}

void service_wait_for_stop(void)
{
    sigset_t before = block_stop_signals();

    while (!stopping)
        sigsuspend(&before);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

GThread *service_thread(const char *name, GThreadFunc run, void *data)
{
    sigset_t before = block_stop_signals();
    GThread *thread = g_thread_new(name, run, data);

    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return thread;
}

int service_failed(const GError *error)
{
    g_warning("%s", error->message);
    return EXIT_FAILURE;
}

void service_note_trouble(struct trouble *trouble, const GError *error)
{
    guint hash = error ? g_str_hash(error->message) | 1 : 0;

    if (error && hash != trouble->message_hash)
        g_warning("%s", error->message);
    else if (!error && trouble->message_hash)
        g_message("working again");
    trouble->message_hash = hash;
}
