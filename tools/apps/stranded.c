#include "tools/apps/stranded.h"

#include "db/app.h"
#include "db/version.h"
#include "tools/apps/version_select.h"
#include "tools/cli/output.h"

/* Whether every volunteer can get some version of the app: of this one's line, unless it is NULL.
 */
static bool has_release(const struct app *app, const struct version *line)
{
    LIST_EACH (version, app->current)
        if (!(*version)->beta && (!line || versions_share_line(*version, line)))
            return true;
    return false;
}

/* old was a release that could be sent, and now is its own later state. */
static bool warn_of_version(const struct cli *cli, const struct version *old,
                            const struct version *now, GError **error)
{
    const struct app *app = now->app;
    const char *label = version_label(cli->arena, old);
    bool by_version = app->homogeneity == HOMOGENEITY_VERSION;
    bool replaced = has_release(app, now);
    int64_t bound = 0;

    if (!replaced)
        output_warning("no release takes the place of %s on its hosts", label);
    if (app->homogeneity == HOMOGENEITY_NONE || (replaced && (!by_version || !now->deprecated)))
        return true;
    if (!db_count_bound_copies(cli->db, app->id, by_version ? old->id : 0, &bound, error))
        return false;
    if (bound > 0)
        output_warning("%ld started jobs %s %s, and are stranded without it", bound,
                       by_version ? "need" : "are bound to one kind of host; some may need", label);
    return true;
}

static bool warn_of_app(const struct cli *cli, const struct catalog *before, const struct app *old,
                        GError **error)
{
    const struct app *app = catalog_app(cli->catalog, old->id);
    struct app_jobs jobs = {0};

    if (has_release(old, NULL) && !has_release(app, NULL)) {
        if (!db_app_jobs(cli->db, app->id, &jobs, error))
            return false;
        output_warning("%s has no released version left, which strands %ld open jobs%s until you "
                       "add, release or restore one",
                       app->name, jobs.open, app->current.count ? " with beta testers alone" : "");
        return true;
    }
    LIST_EACH (version, before->versions) {
        const struct version *now = catalog_version(cli->catalog, version->id);
        bool withdrawn = version_is_current(version) ? now->beta || !version_is_current(now)
                                                     : app->homogeneity == HOMOGENEITY_VERSION &&
                                                           now->deprecated && !version->deprecated;

        if (version->app == old && !version->beta && withdrawn &&
            !warn_of_version(cli, version, now, error))
            return false;
    }
    return true;
}

bool stranded_warn(const struct cli *cli, const struct catalog *before, GError **error)
{
    LIST_EACH (app, before->apps)
        if (!warn_of_app(cli, before, app, error))
            return false;
    return true;
}
