#include "lifecycle/program.h"

#include "base/descriptor.h"
#include "base/service.h"
#include "base/text.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/wait.h>

#define KEPT_OUTPUT_BYTES 600
#define STOP_CHECK_MS 200
#define LIFELINE_MIN_DESCRIPTOR 100 /* above those that scripts redirect */

/* Only the service holds the other end of this pipe. Should it die, the kernel signals whoever owns
 * this end, and that is the program's whole group. */
static void tie_group_to(int lifeline)
{
    int inherited = fcntl(lifeline, F_DUPFD, LIFELINE_MIN_DESCRIPTOR);

    fcntl(inherited, F_SETOWN, -getpid());
    fcntl(inherited, F_SETSIG, SIGKILL);
    fcntl(inherited, F_SETFL, O_ASYNC);
}

static void set_up_child(void *lifeline)
{
    sigset_t none;

    setpgid(0, 0);
    tie_group_to(*(int *)lifeline);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    dup2(STDOUT_FILENO, STDERR_FILENO);
}

/* Returns false at the end of the output. */
static bool keep_tail(int output, GString *tail)
{
    char bytes[65536];
    ssize_t length = read(output, bytes, sizeof bytes);

    g_string_append_len(tail, bytes, MAX(0, length));
    if (tail->len > KEPT_OUTPUT_BYTES)
        g_string_erase(tail, 0, (gssize)(tail->len - KEPT_OUTPUT_BYTES));
    return length > 0;
}

/* Waits for the program to exit, but does not reap it, so that its group's id stays its own. */
static bool await_exit(GPid pid, int output, double limit_seconds, GString *tail, GError **error)
{
    g_auto(Descriptor) process = pidfd_open(pid, 0);
    struct pollfd watched[] = {{process, POLLIN, 0}, {output, POLLIN, 0}};
    gint64 ends_at = g_get_monotonic_time() + (gint64)(limit_seconds * G_USEC_PER_SEC);

    if (process < 0)
        return fail_errno(error, "cannot be watched");
    while (!watched[0].revents) {
        gint64 left_ms = (ends_at - g_get_monotonic_time()) / 1000;

        if (service_stopping())
            return fail(error, ERROR_SYSTEM, "was stopped with the service");
        if (left_ms <= 0)
            return fail(error, ERROR_SYSTEM,
                        "was killed at its time limit of %s (lifecycle.program_time)",
                        text_seconds(limit_seconds).text);
        poll(watched, G_N_ELEMENTS(watched), (int)MIN(left_ms, STOP_CHECK_MS));
        if (watched[1].revents && !keep_tail(output, tail))
            watched[1].fd = -1;
    }
    return true;
}

static bool read_answer(int status, bool *agreed_r, GError **error)
{
    if (WIFSIGNALED(status))
        return fail(error, ERROR_SYSTEM, "died of signal %d (%s)", WTERMSIG(status),
                    g_strsignal(WTERMSIG(status)));
    if (!agreed_r)
        return WEXITSTATUS(status) == 0 ||
               fail(error, ERROR_SYSTEM, "exited with %d", WEXITSTATUS(status));
    *agreed_r = WEXITSTATUS(status) == 0;
    return *agreed_r || WEXITSTATUS(status) == PROGRAM_SAYS_NO ||
           fail(error, ERROR_SYSTEM, "exited with %d, which is neither 0 (yes) nor %d (no)",
                WEXITSTATUS(status), PROGRAM_SAYS_NO);
}

bool program_run(const char *const *argv, double limit_seconds, bool *agreed_r, GError **error)
{
    g_auto(Descriptor) output = -1;
    g_autoptr(GString) tail = g_string_new(NULL);
    g_autoptr(GError) failure = NULL;
    GPid pid;
    int status = 0, lifeline[2];

    if (pipe2(lifeline, O_CLOEXEC) != 0)
        return fail_errno(error, "cannot start %s", argv[0]);
    g_auto(Descriptor) theirs = lifeline[0];
    G_GNUC_UNUSED g_auto(Descriptor) ours = lifeline[1];

    if (!g_spawn_async_with_pipes(NULL, (char **)argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD,
                                  set_up_child, &theirs, &pid, NULL, &output, NULL, error))
        return false;
    bool exited = await_exit(pid, output, limit_seconds, tail, &failure);

    kill(-pid, SIGKILL);
    kill(pid, SIGKILL); /* in case it has left the group */
    waitpid(pid, &status, 0);
    if (exited && read_answer(status, agreed_r, &failure))
        return true;

    g_strdelimit(g_strstrip(tail->str), "\r\n\t", ' ');
    g_autofree char *said = text_printable(span_of(tail->str), false);
    return fail(error, ERROR_SYSTEM, "%s %s%s%s", argv[0], failure->message, *said ? ": " : "",
                said);
}
