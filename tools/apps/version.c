/* tender version list, and the commands that change which versions are sent. */
#include "db/version.h"
#include "db/generation.h"
#include "tools/apps/stranded.h"
#include "tools/apps/version_select.h"

#define SELECTION "APP NUMBER [PLATFORM[__CLASS]]"

/* Copies of versions, with their flags as they are to be. */
typedef LIST(struct version) Marks;

static bool version_list(struct cli *cli, GError **error)
{
    const struct app *app = NULL;
    Versions versions = {0};

    if (cli->args[0] && !(app = cli_app(cli, cli->args[0], error)))
        return false;
    LIST_EACH (version, cli->catalog->versions)
        if (!app || version->app == app)
            *LIST_ADD(cli->arena, versions) = version;
    versions_print(cli, versions, "No versions yet. Add one with `tender version add`.");
    return true;
}

COMMAND(version_list, .name = "version list", .arguments = "[APP]", .max_args = 1,
        .summary = "List app versions, and which are sent",
        .examples = "tender version list\ntender version list fold --json", .needs_db = true,
        .run = version_list);

static bool store_marks(struct db *db, void *context, G_GNUC_UNUSED GError **error)
{
    LIST_EACH (version, *(Marks *)context)
        db_version_mark(db, version);
    db_catalog_changed(db);
    return true;
}

static bool apply_marks(struct cli *cli, Marks marks, GError **error)
{
    const struct catalog *before = cli->catalog;
    Versions shown = {0};

    if (!db_transact(cli->db, store_marks, &marks, error) || !versions_reload(cli, error))
        return false;
    LIST_EACH (version, marks)
        *LIST_ADD(cli->arena, shown) = version;
    versions_print(cli, shown, "");
    return stranded_warn(cli, before, error);
}

/* flag_offset is that of a bool in struct version. */
static bool set_flag(struct cli *cli, size_t flag_offset, bool value, GError **error)
{
    const struct app *app = cli_app(cli, cli->args[0], error);
    Versions versions;
    Marks marks = {0};

    if (!app || !versions_select(cli, app, cli->args[1], cli->args[2], &versions, error))
        return false;
    LIST_EACH (version, versions) {
        struct version *mark = LIST_ADD(cli->arena, marks);

        *mark = **version;
        *(bool *)((char *)mark + flag_offset) = value;
    }
    return apply_marks(cli, marks, error);
}

#define FLAG_COMMAND(verb, flag, value, about)                                                     \
    static bool version_##verb(struct cli *cli, GError **error)                                    \
    {                                                                                              \
        return set_flag(cli, offsetof(struct version, flag), value, error);                        \
    }                                                                                              \
    COMMAND(version_##verb, .name = "version " #verb, .arguments = SELECTION, .min_args = 2,       \
            .max_args = 3, .summary = about,                                                       \
            .details = "With no platform, this applies to every version of that number.",          \
            .examples = "tender version " #verb " fold 1.01\n"                                     \
                        "tender version " #verb " fold 1.01 windows_x86_64__cuda",                 \
            .needs_db = true, .run = version_##verb)

FLAG_COMMAND(release, beta, false, "Send a beta version to everyone");
FLAG_COMMAND(beta, beta, true, "Send a version only to accounts that test betas");
FLAG_COMMAND(deprecate, deprecated, true, "Stop sending a version; its running tasks go on");
FLAG_COMMAND(restore, deprecated, false, "Send a deprecated version again");

/* The nearest earlier release that is not deprecated, or else the nearest that is; or NULL. */
static const struct version *earlier_release(const struct version *version)
{
    const struct version *deprecated = NULL;

    while ((version = version->previous)) {
        if (!version->beta && !version->deprecated)
            return version;
        if (!version->beta && !deprecated)
            deprecated = version;
    }
    return deprecated;
}

static void mark_deprecated(struct arena *arena, Marks *marks, const struct version *version,
                            bool deprecated)
{
    struct version *mark = LIST_ADD(arena, *marks);

    *mark = *version;
    mark->deprecated = deprecated;
}

static bool is_release(const struct version *version)
{
    return !version->beta && version_is_current(version);
}

static bool version_rollback(struct cli *cli, GError **error)
{
    const struct app *app = cli_app(cli, cli->args[0], error);
    Versions versions;
    Marks marks = {0};
    int newest = 0;
    bool has_earlier = false;

    if (!app || !versions_select(cli, app, NULL, cli->args[1], &versions, error))
        return false;
    LIST_EACH (version, versions)
        if (is_release(*version))
            newest = MAX(newest, (*version)->number);
    LIST_EACH (version, versions) {
        if (!is_release(*version) || (*version)->number != newest)
            continue;
        const struct version *earlier = earlier_release(*version);

        mark_deprecated(cli->arena, &marks, *version, true);
        if (earlier)
            mark_deprecated(cli->arena, &marks, earlier, false);
        has_earlier = has_earlier || earlier;
    }
    if (!has_earlier)
        return fail(error, ERROR_INPUT,
                    "%s has no earlier release to go back to; `tender version deprecate` stops a "
                    "version all the same",
                    app->name);
    return apply_marks(cli, marks, error);
}

COMMAND(version_rollback, .name = "version rollback", .arguments = "APP [PLATFORM[__CLASS]]",
        .min_args = 1, .max_args = 2, .summary = "Go back to the release before the newest",
        .details = "Deprecates the highest released number. If every earlier release is "
                   "deprecated too, the\nnearest one is restored.",
        .examples = "tender version rollback fold\n"
                    "tender version rollback fold windows_x86_64__cuda",
        .needs_db = true, .run = version_rollback);
