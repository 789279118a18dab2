#include "tools/cli/cli.h"

#include "base/bell.h"
#include "base/folder.h"
#include "base/layout.h"
#include "cache/sync.h"
#include "supervisor/part.h"
#include "tools/cli/output.h"

#define ANNOUNCE_MS 10000
#define MOST_APPS_LISTED 20

const char *cli_path(const struct cli *cli, const char *name)
{
    return arena_printf(cli->arena, "%s/%s", cli->dir, name);
}

bool cli_make_folder(const struct cli *cli, const char *name, int mode, GError **error)
{
    return folder_make(cli_path(cli, name), mode, error);
}

const struct app *cli_app(const struct cli *cli, const char *name, GError **error)
{
    const struct app *app = catalog_app_named(cli->catalog, name);
    size_t count = cli->catalog->apps.count;
    const char *names = "";

    if (app)
        return app;
    for (size_t i = 0; i < MIN(count, MOST_APPS_LISTED); i++)
        names = arena_printf(cli->arena, "%s%s%s", names, i ? ", " : "; the apps are ",
                             cli->catalog->apps.items[i].name);
    fail(error, ERROR_INPUT, "there is no app '%s'%s%s; `tender app add NAME` makes one", name,
         names, count > MOST_APPS_LISTED ? " and more" : "");
    return NULL;
}

void cli_announce(const struct cli *cli)
{
    bell_ring(cli_path(cli, PATH_LIFECYCLE_BELL));
    if (!window_sync(cli->dir, ANNOUNCE_MS) && part_pid(cli->dir, PART_FEEDER))
        output_warning("the change is stored, but the feeder has not taken it up yet; see %s",
                       cli_path(cli, PATH_LOG "/feeder.log"));
}
