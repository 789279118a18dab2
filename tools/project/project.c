/* `tender up`, `down`, `reload`, `restart` and `reopen-logs`. */
#include "supervisor/control.h"
#include "supervisor/part.h"
#include "tools/cli/output.h"
#include "tools/cli/session.h"
#include "tools/project/apply.h"
#include "tools/project/unit.h"

static bool run_up(struct cli *cli, GError **error)
{
    if (!unit_start_if_enabled(cli, error) || !apply_project(cli, true, error))
        return false;
    const char *url = cli->catalog->settings.project.url;

    output_line(cli, json_pack("{sb ss}", "up", true, "url", url), "The project is up at %s", url);
    return true;
}

COMMAND(up, .name = "up", .summary = "Start the project",
        .details = "Returns once requests are served. Parts that die are started again. If the\n"
                   "project is up already, this does what `tender reload` does. If its systemd\n"
                   "unit is enabled, systemd starts it.",
        .examples = "tender -C myproject up", .run = run_up);

static bool run_down(struct cli *cli, GError **error)
{
    bool ran;

    if (!apply_down(cli, &ran, error))
        return false;
    output_line(cli, json_pack("{sb sb}", "up", false, "was_up", ran), "The project %s.",
                ran ? "is down" : "was down already");
    return true;
}

COMMAND(down, .name = "down", .summary = "Stop the project",
        .details = "Returns once every part has stopped. Clients keep their work and try again.",
        .examples = "tender -C myproject down", .run = run_down);

static bool run_reload(struct cli *cli, GError **error)
{
    if (!apply_project(cli, false, error))
        return false;
    bool up = control_is_up(cli->dir);

    output_line(cli, json_pack("{sb}", "up", up), "Applied the settings and plan classes.%s",
                up ? "" : " The project is down; `tender up` starts it.");
    return true;
}

COMMAND(reload, .name = "reload", .summary = "Check and apply changed settings and plan classes",
        .details =
            "Reads tender.conf, plan_class_spec.xml, html/index.html and the TLS certificate.\n"
            "If one is broken, the project runs on as it was.",
        .examples = "tender -C myproject reload", .run = run_reload);

static bool run_restart(struct cli *cli, GError **error)
{
    if (!unit_start_if_enabled(cli, error) || !apply_restart(cli, error))
        return false;
    output_line(cli, json_pack("{sb}", "up", true), "The services run the installed version.");
    return true;
}

COMMAND(
    restart, .name = "restart", .summary = "Switch to the installed version, dropping no request",
    .details = "Applies new migrations and the settings, and starts the supervisor and then the\n"
               "services anew, one at a time. Requests wait meanwhile. nginx and MariaDB keep\n"
               "running.",
    .examples = "tender -C myproject restart", .run = run_restart);

static bool run_reopen_logs(struct cli *cli, GError **error)
{
    if (!session_check_folder(cli, error))
        return false;
    bool told = part_signal(cli->dir, PART_NGINX, SIGUSR1);

    if (cli->json)
        output_with(cli, json_pack("{sb}", "nginx_told", told), NULL);
    return true;
}

COMMAND(reopen_logs, .name = "reopen-logs",
        .summary = "Have nginx write to the new logs after a rotation",
        .details = "For logrotate's postrotate. The services notice a new file by themselves.",
        .examples = "tender -C myproject reopen-logs", .run = run_reopen_logs);
