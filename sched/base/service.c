#include "base/service.h"

#include "base/service_user.h"
#include "base/text.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

static atomic_bool stopping;

static void note_stop(int signal_number G_GNUC_UNUSED)
{
    stopping = true;
}

static void write_log_line(const char *domain G_GNUC_UNUSED, GLogLevelFlags level,
                           const char *message, void *data G_GNUC_UNUSED)
{
    if (level & (G_LOG_LEVEL_DEBUG | G_LOG_LEVEL_INFO))
        return;
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format_iso8601(now);
    g_autofree char *line = text_printable(span_of(message), false);

    fprintf(stderr, "%s %s %s\n", time, level & G_LOG_LEVEL_MESSAGE ? "info" : "warning", line);
}

void service_start_privileged(int argc, char **argv)
{
    struct sigaction stop = {.sa_handler = note_stop};

    if (argc != 2 || chdir(argv[1]) != 0) {
        fprintf(stderr, "usage: %s PROJECT_FOLDER\n`tender up` starts this service.\n", argv[0]);
        exit(2);
    }
    g_log_set_default_handler(write_log_line, NULL);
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
