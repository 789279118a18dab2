/* `tender run`: a project for as long as this process lives, as systemd and containers want. */
#include "base/descriptor.h"
#include "supervisor/control.h"
#include "supervisor/part.h"
#include "tools/cli/output.h"
#include "tools/cli/session.h"
#include "tools/project/apply.h"

#include <gio/gio.h>
#include <stdio.h>
#include <sys/wait.h>

/* As sd_notify(3) does. A leading '@' marks an abstract socket. */
static void tell_systemd(const char *name, const char *news)
{
    if (!name)
        return;
    g_autoptr(GSocket) socket = g_socket_new(G_SOCKET_FAMILY_UNIX, G_SOCKET_TYPE_DATAGRAM, 0, NULL);
    g_autoptr(GSocketAddress) address =
        *name == '@'
            ? g_unix_socket_address_new_with_type(name + 1, -1, G_UNIX_SOCKET_ADDRESS_ABSTRACT)
            : g_unix_socket_address_new(name);

    g_socket_send_to(socket, address, news, strlen(news), NULL, NULL);
}

/* Returns whether it was told to stop, rather than that the supervisor has gone. */
static bool await_end(const struct cli *cli, const sigset_t *signals)
{
    int received = SIGCHLD;

    while (received == SIGCHLD) {
        while (waitpid(-1, NULL, WNOHANG) > 0)
            continue;
        if (!part_pid(cli->dir, PART_SUPERVISOR))
            return false;
        sigwait(signals, &received);
    }
    return true;
}

static bool run_foreground(struct cli *cli, GError **error)
{
    g_autofree char *systemd = g_strdup(g_getenv("NOTIFY_SOCKET"));
    sigset_t signals;
    bool ran;

    g_unsetenv("NOTIFY_SOCKET"); /* MariaDB would use it too */
    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    /* Parts that were started elsewhere would be outside the unit's limits. */
    if (!apply_down(cli, &ran, error) || !apply_project(cli, true, error))
        return false;
    const char *url = cli->catalog->settings.project.url;

    output_line(cli, json_pack("{sb ss}", "up", true, "url", url), "The project is up at %s", url);
    fflush(stdout);
    session_close(cli);
    tell_systemd(systemd, "READY=1");

    bool told = await_end(cli, &signals);
    g_auto(Descriptor) lock = control_lock(cli->dir, error);

    if (lock < 0)
        return false;
    /* After `tender down` there is nothing to do, and after a further `up` it is not ours. */
    if (!told && (!control_is_serving(cli->dir) || part_pid(cli->dir, PART_SUPERVISOR)))
        return true;
    control_stop(cli->dir);
    return told || part_fail(cli->dir, PART_SUPERVISOR, "has died", error);
}

COMMAND(run, .name = "run", .summary = "Run the project in the foreground, until interrupted",
        .details = "For systemd, which is told when requests are served, and for containers. A\n"
                   "project that is up already is first taken down. Other commands work as usual\n"
                   "meanwhile. If the supervisor dies, this stops the rest and fails.",
        .examples = "tender -C myproject run", .run = run_foreground);
