#include "tools/project/new_project.h"

#include "base/folder.h"
#include "base/layout.h"
#include "proto/settings_file.h"
#include "supervisor/control.h"
#include "supervisor/paths.h"
#include "tools/cli/session.h"

#include <stdio.h>
#include <sys/stat.h>

bool new_project_assign(struct arena *arena, const char *const *list, struct settings *settings,
                        GError **error)
{
    for (; list && *list; list++) {
        if (!settings_assign(arena, *list, settings, error))
            return false;
    }
    return true;
}

/* Making run/ is what claims the folder, should two of these commands race for it. */
bool new_project_claim(const struct cli *cli, GError **error)
{
    if (!folder_make(cli->dir, 0755, error))
        return false;
    g_autoptr(GDir) dir = g_dir_open(cli->dir, 0, error);

    if (!dir || !session_check_finished(cli, error))
        return false;
    if (g_dir_read_name(dir))
        return fail(error, ERROR_INPUT, "%s %s; name a new or empty folder", cli->dir,
                    g_file_test(cli_path(cli, PATH_SETTINGS), G_FILE_TEST_EXISTS)
                        ? "is a project already"
                        : "is not empty");
    return mkdir(cli_path(cli, PATH_RUN), 0700) == 0 ||
           fail_errno(error, "cannot write in %s", cli->dir);
}

/* MariaDB takes an empty folder for an empty database, and makes its other files when it starts. */
bool new_project_make_database(const struct cli *cli, const struct settings *settings,
                               GError **error)
{
    return !settings_own_database(settings) ||
           cli_make_folder(cli,
                           arena_printf(cli->arena, PATH_DATABASE "/%s", settings->database.name),
                           0700, error);
}

bool new_project_finish(const struct cli *cli, GError **error)
{
    const char *waiting = cli_path(cli, PATH_WAITING_SETTINGS);

    return (rename(waiting, cli_path(cli, PATH_SETTINGS)) == 0 ||
            fail_errno(error, "cannot rename %s", waiting)) &&
           folder_sync_file_system(cli->dir, error);
}

void new_project_abandon(struct cli *cli)
{
    session_close(cli);
    control_stop(cli->dir);
    folder_empty(cli->dir);
}
