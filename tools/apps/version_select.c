#include "tools/apps/version_select.h"

#include "catalog/load.h"
#include "tools/cli/output.h"

#define MAX_MAJOR 9999999

bool version_parse_number(const char *text, int *number_r, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, ".", 2);
    guint64 major = 0, minor = 0;

    if (!parts[0] || !g_ascii_string_to_unsigned(parts[0], 10, 0, MAX_MAJOR, &major, NULL) ||
        (parts[1] && !g_ascii_string_to_unsigned(parts[1], 10, 0, 99, &minor, NULL)) ||
        major + minor == 0)
        return fail(error, ERROR_INPUT,
                    "\"%s\" is not a version number; write one such as 1.00 or 2.15, with at most "
                    "99 after the dot",
                    text);
    *number_r = (int)(parts[1] ? major * 100 + minor : major);
    return true;
}

void version_split_platform(struct arena *arena, const char *text, struct version *version)
{
    const char *mark = strstr(text, "__");

    version->platform = arena_copy(arena, text, mark ? (size_t)(mark - text) : strlen(text));
    version->class_name = arena_text(arena, mark ? mark + 2 : "");
}

bool versions_select(const struct cli *cli, const struct app *app, const char *number,
                     const char *platform, Versions *versions_r, GError **error)
{
    struct version wanted = {.app = app};

    *versions_r = (Versions){0};
    if (number && !version_parse_number(number, &wanted.number, error))
        return false;
    version_split_platform(cli->arena, platform ? platform : "", &wanted);
    LIST_EACH (version, cli->catalog->versions)
        if (version->app == app && (!number || version->number == wanted.number) &&
            (!platform || versions_share_line(version, &wanted)))
            *LIST_ADD(cli->arena, *versions_r) = version;
    return versions_r->count > 0 ||
           fail(error, ERROR_INPUT, "%s has no version%s%s%s%s; see `tender version list %s`",
                app->name, number ? " " : "", number ? number : "", platform ? " for " : "",
                platform ? platform : "", app->name);
}

bool version_is_current(const struct version *version)
{
    LIST_EACH (current, version->app->current)
        if (*current == version)
            return true;
    return false;
}

bool versions_reload(struct cli *cli, GError **error)
{
    arena_own(cli->arena, cli->catalog, (GDestroyNotify)catalog_unref);
    if (!(cli->catalog = catalog_load(cli->db, cli->dir, error)))
        return false;
    cli_announce(cli);
    return true;
}

static const char *state_of(const struct version *version)
{
    if (version->deprecated)
        return "deprecated";
    if (!version_is_current(version))
        return "superseded";
    if (!version->plan_class)
        return "class undefined";
    return version->beta ? "beta" : "current";
}

static json_t *version_json(struct arena *arena, const struct version *version)
{
    json_t *files = json_array();
    double bytes = 0;

    LIST_EACH (file, version->files) {
        bytes += file->bytes;
        json_array_append_new(files, json_pack("{ss ss ss sI ss sb}", "name", file->name,
                                               "open_name", file->open_name, "path", file->path,
                                               "bytes", (json_int_t)file->bytes, "md5", file->md5,
                                               "main_program", file->main_program));
    }
    return json_pack("{sI ss ss ss ss? ss sb sb ss? sI so}", "id", (json_int_t)version->id, "app",
                     version->app->name, "version",
                     arena_printf(arena, "%d.%02d", version->number / 100, version->number % 100),
                     "platform", version->platform, "plan_class",
                     *version->class_name ? version->class_name : NULL, "state", state_of(version),
                     "beta", version->beta, "deprecated", version->deprecated, "api_version",
                     *version->api_version ? version->api_version : NULL, "bytes",
                     (json_int_t)bytes, "files", files);
}

void versions_print(const struct cli *cli, Versions versions, const char *if_none)
{
    static const struct column columns[] = {
        {"app", "App", CELL_PLAIN},
        {"version", "Version", CELL_PLAIN},
        {"platform", "Platform", CELL_PLAIN},
        {"plan_class", "Class", CELL_PLAIN},
        {"state", "State", CELL_PLAIN},
        {"bytes", "Size", CELL_BYTES},
        {0},
    };
    json_t *rows = json_array();

    LIST_EACH (version, versions)
        json_array_append_new(
            rows, version_json(cli->arena, catalog_version(cli->catalog, (*version)->id)));
    output_table(cli, rows, columns, if_none);
}
