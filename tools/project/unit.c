#include "tools/project/unit.h"

#include "supervisor/control.h"

#include <unistd.h>

#define UNIT_PROJECTS "/var/lib/tender"

/* NULL unless systemd runs here and the project lies where the unit looks. */
static const char *unit_of(const struct cli *cli)
{
    g_autofree char *parent = g_path_get_dirname(cli->dir), *name = g_path_get_basename(cli->dir);

    return g_str_equal(parent, UNIT_PROJECTS) && geteuid() == 0 &&
                   g_file_test("/run/systemd/system", G_FILE_TEST_IS_DIR)
               ? arena_printf(cli->arena, "tender@%s", name)
               : NULL;
}

const char *unit_start_command(const struct cli *cli, const char *dir)
{
    const char *unit = unit_of(cli), *word = unit ? unit : dir;
    g_autofree char *quoted = g_shell_quote(word);

    if (strpbrk(word, " '\"$&;|<>()*?\\`"))
        word = quoted;
    return unit ? arena_printf(cli->arena, "systemctl enable --now %s", word)
                : arena_printf(cli->arena, "tender -C %s up", word);
}

static bool systemctl(const char *verb, const char *unit, GSpawnFlags flags)
{
    const char *line[] = {"systemctl", "--quiet", verb, unit, NULL};
    int status;

    return g_spawn_sync(NULL, (char **)line, NULL, G_SPAWN_SEARCH_PATH | flags, NULL, NULL, NULL,
                        NULL, &status, NULL) &&
           status == 0;
}

bool unit_start_if_enabled(const struct cli *cli, GError **error)
{
    const char *unit = unit_of(cli);

    /* Just after `tender down` the unit may still count as active, and "start" would do nothing. */
    return !unit || control_is_up(cli->dir) ||
           !systemctl("is-enabled", unit, G_SPAWN_STDERR_TO_DEV_NULL) ||
           systemctl("restart", unit, G_SPAWN_STDERR_TO_DEV_NULL) ||
           fail(error, ERROR_SYSTEM,
                "systemd cannot start the project; `journalctl -eu %s` says why", unit);
}
