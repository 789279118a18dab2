/* tender-supervisor: starts a project's other parts, and starts them again when they die.
 * supervisor/control.h says when it runs. It sleeps between signals, but for a look at the logs. */
#include "base/descriptor.h"
#include "base/layout.h"
#include "base/service.h"
#include "proto/settings_file.h"
#include "supervisor/control.h"
#include "supervisor/log_limit.h"
#include "supervisor/part.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/pidfd.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define FIRST_DELAY (50 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_DELAY (4 * G_TIME_SPAN_SECOND)
#define HEALTHY_RUN G_TIME_SPAN_SECOND
#define MOST_OPEN_FILES 65536

/* Times are monotonic microseconds. */
struct child {
    bool wanted;
    pid_t pid;
    atomic_bool stranger_ended; /* for one that was taken over, and is not our child */
    gint64 start_at;            /* when it started, or without a pid when it will */
    gint64 delay;               /* it doubles with each quick death */
};

struct supervisor {
    char *dir;
    bool serving, stopping;
    struct child children[PART_SUPERVISOR];
};

static bool choose_parts(struct supervisor *supervisor, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    struct settings settings;

    supervisor->serving = control_is_serving(supervisor->dir);
    if (!settings_read(arena, PATH_APPLIED_SETTINGS, &settings, error))
        return false;
    for (enum part part = 0; part < PART_SUPERVISOR; part++)
        supervisor->children[part].wanted |=
            part_is_wanted(part, &settings) && (supervisor->serving || part == PART_MARIADB);
    return true;
}

static void plan_restart(struct supervisor *supervisor, struct child *child, bool clean)
{
    gint64 now = g_get_monotonic_time();

    child->pid = 0;
    child->delay = now - child->start_at >= HEALTHY_RUN ? 0
                   : clean                              ? FIRST_DELAY
                           : CLAMP(2 * child->delay, FIRST_DELAY, LONGEST_DELAY);
    child->start_at = now + child->delay;
    /* A command waits for this database, and would rather hear why it failed. */
    supervisor->stopping |= !supervisor->serving;
}

static void start_if_due(struct supervisor *supervisor, enum part part)
{
    struct child *child = &supervisor->children[part];
    g_autoptr(GError) error = NULL;

    if (!child->wanted || child->pid || child->start_at > g_get_monotonic_time())
        return;
    child->start_at = g_get_monotonic_time();
    if ((child->pid = part_start(supervisor->dir, part, &error))) {
        g_message("%s (pid %d) started", part_name(part), child->pid);
        return;
    }
    g_warning("%s could not be started: %s", part_name(part), error->message);
    part_close_socket(part);
    plan_restart(supervisor, child, false);
}

static void *watch_stranger(void *data)
{
    struct child *child = data;
    g_auto(Descriptor) process = pidfd_open(child->pid, 0);

    while (process >= 0 && poll(&(struct pollfd){.fd = process, .events = POLLIN}, 1, -1) < 0)
        continue;
    child->stranger_ended = true;
    kill(getpid(), SIGCHLD);
    return NULL;
}

/* From an earlier supervisor. Unlike the services, these cannot be replaced unnoticed. */
static void take_over(struct supervisor *supervisor, enum part part)
{
    struct child *child = &supervisor->children[part];

    if (!(child->pid = part_pid(supervisor->dir, part)))
        return;
    g_message("%s (pid %d) taken over", part_name(part), child->pid);
    if (waitid(P_PID, (id_t)child->pid, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) != 0)
        g_thread_unref(service_thread("stranger", watch_stranger, child));
}

static void bury_if_dead(struct supervisor *supervisor, enum part part)
{
    struct child *child = &supervisor->children[part];
    siginfo_t end = {0};

    if (atomic_exchange(&child->stranger_ended, false)) {
        g_warning("%s (pid %d) ended", part_name(part), child->pid);
        plan_restart(supervisor, child, false);
    }
    if (!child->pid || waitid(P_PID, (id_t)child->pid, &end, WEXITED | WNOHANG | WNOWAIT) != 0 ||
        !end.si_pid)
        return;
    /* Until it is reaped, its number cannot belong to any group but its own. */
    kill(-child->pid, SIGKILL);
    waitpid(child->pid, NULL, 0);

    bool clean = end.si_code == CLD_EXITED && end.si_status == 0;
    if (clean)
        g_message("%s (pid %d) stopped", part_name(part), child->pid);
    else
        g_warning("%s (pid %d) died: %s %d", part_name(part), child->pid,
                  end.si_code == CLD_EXITED ? "exit status" : "signal", end.si_status);
    /* Its successor may fail too, and clients are better sent away than kept waiting. */
    if (!clean)
        part_close_socket(part);
    plan_restart(supervisor, child, clean);
}

/* Returns when the next start, or the next look at the logs, is due. */
static gint64 tend_children(struct supervisor *supervisor)
{
    gint64 soonest = g_get_monotonic_time() + LOG_LIMIT_INTERVAL;

    for (enum part part = 0; part < PART_SUPERVISOR; part++) {
        const struct child *child = &supervisor->children[part];

        bury_if_dead(supervisor, part);
        if (!supervisor->stopping)
            start_if_due(supervisor, part);
        if (child->wanted && !child->pid)
            soonest = MIN(soonest, child->start_at);
    }
    return soonest;
}

static int await_signal(const sigset_t *signals, gint64 until)
{
    gint64 now = g_get_monotonic_time(), wait = MAX(0, until - now);
    struct timespec timeout = {wait / G_USEC_PER_SEC, wait % G_USEC_PER_SEC * 1000};

    return sigtimedwait(signals, NULL, &timeout);
}

/* Keeps the pid, and with it the children, and whatever systemd has set up. */
static void renew(char *dir)
{
    g_autofree char *program = layout_installed("bin", "tender-supervisor");

    execv(program, (char *[]){program, dir, NULL});
    g_warning("cannot run %s: %s", program, g_strerror(errno));
}

static bool supervise(struct supervisor *supervisor, const sigset_t *signals, GError **error)
{
    while (!service_stopping()) {
        if (!supervisor->serving && !choose_parts(supervisor, error))
            return false;
        log_limit_enforce(supervisor->dir);
        gint64 next_start = tend_children(supervisor);
        int received = supervisor->stopping ? SIGTERM : await_signal(signals, next_start);

        if (received == SIGTERM || received == SIGINT)
            break;
        if (received == SUPERVISOR_RENEW)
            renew(supervisor->dir);
    }
    return true;
}

static void stop_children(struct supervisor *supervisor)
{
    for (int part = PART_SUPERVISOR - 1; part >= 0; part--) {
        if (!supervisor->children[part].wanted)
            continue;
        part_close_socket((enum part)part);
        if (part_stop(supervisor->dir, (enum part)part))
            g_message("%s stopped", part_name((enum part)part));
        part_remove_pid_file(supervisor->dir, (enum part)part);
    }
    part_remove_pid_file(supervisor->dir, PART_SUPERVISOR);
}

static void *stop_after_guests(void *dir)
{
    if (control_outlast_guests(dir))
        kill(getpid(), SIGTERM);
    return NULL;
}

/* nginx needs a descriptor for each client. */
static void allow_more_open_files(void)
{
    struct rlimit limit;

    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = MAX(limit.rlim_cur, MIN(limit.rlim_max, MOST_OPEN_FILES));
    setrlimit(RLIMIT_NOFILE, &limit);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    sigset_t signals;

    service_start_privileged(argc, argv);
    allow_more_open_files();
    signal(SIGCHLD, SIG_DFL); /* whoever ran `tender` may have had it ignored */
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SUPERVISOR_NUDGE);
    sigaddset(&signals, SUPERVISOR_RENEW);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    g_thread_unref(service_thread("guests", stop_after_guests, argv[1]));

    struct supervisor supervisor = {.dir = argv[1]};

    take_over(&supervisor, PART_MARIADB);
    take_over(&supervisor, PART_NGINX);
    int status = supervise(&supervisor, &signals, &error) ? EXIT_SUCCESS : service_failed(error);

    stop_children(&supervisor);
    return status;
}
