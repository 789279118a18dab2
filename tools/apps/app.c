/* tender app add, set and list. */
#include "db/app.h"
#include "tools/apps/app_draft.h"
#include "tools/cli/output.h"

struct app_change {
    struct app_draft draft;
    const struct app *old; /* NULL for a new app */
};

static json_t *app_json(const struct app *app)
{
    const char *assimilator = app->assimilator_program;

    return json_pack("{ss so si sb ss so so? sf si si si sb si si si}", "name", app->name, "title",
                     cell_from_text(app->title), "quorum", app->quorum, "adaptive", app->adaptive,
                     "homogeneity", app_homogeneity_name(app), "validator",
                     cell_from_text(app_validator_name(app)), "assimilator",
                     *assimilator ? cell_from_text(assimilator) : NULL, "deadline_seconds",
                     app->delay_seconds, "max_errors", app->max_errors, "max_total", app->max_total,
                     "max_successes", app->max_successes, "non_cpu_intensive",
                     app->non_cpu_intensive, "inputs", template_job_inputs(&app->input), "outputs",
                     (int)app->output.slots.count, "versions", (int)app->current.count);
}

static bool same_outputs(const struct output_template *a, const struct output_template *b)
{
    for (size_t i = 0; i < MIN(a->slots.count, b->slots.count); i++)
        if (!g_str_equal(a->slots.items[i].open_name, b->slots.items[i].open_name) ||
            a->slots.items[i].gzip != b->slots.items[i].gzip)
            return false;
    return a->slots.count == b->slots.count;
}

/* What about the change would break jobs that are under way, or NULL. */
static const char *breaking_change(const struct app *old, const struct app *app)
{
    if (template_job_inputs(&old->input) != template_job_inputs(&app->input))
        return "the number of inputs";
    if (!same_outputs(&old->output, &app->output))
        return "the number, names or compression of the outputs";
    if (old->quorum != app->quorum)
        return "the quorum";
    return old->homogeneity != app->homogeneity ? "the homogeneity" : NULL;
}

static bool check_jobs(struct db *db, const struct app *old, const struct app *app, GError **error)
{
    const char *change = breaking_change(old, app);
    struct app_jobs jobs = {0};

    if (change && !db_app_jobs(db, old->id, &jobs, error))
        return false;
    if (jobs.open > 0)
        return fail(error, ERROR_INPUT,
                    "changing %s would break the %ld open jobs of %s; wait for them, cancel their "
                    "batches, or add another app",
                    change, jobs.open, old->name);
    if (jobs.failed > 0 && template_job_inputs(&old->input) != template_job_inputs(&app->input))
        output_warning("the %ld failed jobs of %s have the old number of inputs; submit them anew "
                       "and do not retry them",
                       jobs.failed, old->name);
    return true;
}

static bool store(struct db *db, void *context, GError **error)
{
    const struct app_change *change = context;
    const struct app_draft *draft = &change->draft;

    (change->old ? db_app_update : db_app_add)(db, &draft->app, &draft->templates);
    return !change->old || check_jobs(db, change->old, &draft->app, error);
}

static bool carry_out(struct cli *cli, struct app_change *change, GError **error)
{
    g_auto(DownloadSet) downloads = {.cli = cli};

    if (!app_draft_apply(cli, &change->draft, &downloads, error) ||
        !download_set_publish(&downloads, error) || !db_transact(cli->db, store, change, error))
        return false;
    cli_announce(cli);
    return true;
}

static bool app_add(struct cli *cli, GError **error)
{
    const char *name = cli->args[0];
    struct app_change change = {.draft.app = app_draft_defaults(name)};

    if (!text_is_name(name))
        return fail(error, ERROR_INPUT, "\"%s\" cannot name an app; %s", name, NAME_RULE);
    LIST_EACH (app, cli->catalog->apps)
        if (g_ascii_strcasecmp(app->name, name) == 0)
            return fail(error, ERROR_INPUT,
                        "there is already an app %s; `tender app set` changes it", app->name);
    if (!carry_out(cli, &change, error))
        return false;
    output_line(cli, app_json(&change.draft.app),
                "Added app %s. Give it a program with `tender version add %s 1.00 PLATFORM FILE`.",
                name, name);
    return true;
}

COMMAND(app_add, .name = "app add", .arguments = "NAME", .min_args = 1, .max_args = 1,
        .summary = "Add an app",
        .details =
            "With no templates, its jobs have no input or output files. The input template's "
            "values fill\nin for options that are left out.",
        .examples = "tender app add hello\n"
                    "tender app add fold --input-template fold_in --output-template fold_out\n"
                    "tender app add sieve --quorum 2 --validator ./compare --deadline 3d",
        .options = app_options, .needs_db = true, .run = app_add);

static bool app_set(struct cli *cli, GError **error)
{
    struct app_change change = {.old = cli_app(cli, cli->args[0], error)};

    if (!change.old)
        return false;
    change.draft.app = *change.old;
    if (!carry_out(cli, &change, error))
        return false;
    output_line(cli, app_json(&change.draft.app), "Changed app %s.", change.old->name);
    return true;
}

COMMAND(app_set, .name = "app set", .arguments = "NAME", .min_args = 1, .max_args = 1,
        .summary = "Change an app",
        .details = "What is not given stays. While the app has open jobs, its quorum, homogeneity, "
                   "outputs and\nnumber of inputs cannot change.",
        .examples = "tender app set fold --deadline 2d --title 'Protein folding'\n"
                    "tender app set fold --assimilator none",
        .options = app_options, .needs_db = true, .run = app_set);

static bool app_list(struct cli *cli, GError **error)
{
    static const struct column columns[] = {
        {"name", "App", CELL_PLAIN},
        {"quorum", "Quorum", CELL_PLAIN},
        {"deadline_seconds", "Deadline", CELL_SECONDS},
        {"inputs", "Inputs", CELL_PLAIN},
        {"outputs", "Outputs", CELL_PLAIN},
        {"versions", "Versions", CELL_PLAIN},
        {"open_jobs", "Open jobs", CELL_PLAIN},
        {"validator", "Validator", CELL_PLAIN},
        {"title", "Title", CELL_PLAIN},
        {0},
    };
    json_auto_t *rows = json_array();
    struct app_jobs jobs;

    LIST_EACH (app, cli->catalog->apps) {
        if (!db_app_jobs(cli->db, app->id, &jobs, error))
            return false;
        json_t *row = app_json(app);

        json_object_set_new(row, "open_jobs", json_integer(jobs.open));
        json_array_append_new(rows, row);
    }
    output_table(cli, json_incref(rows), columns, "No apps yet. Add one with `tender app add`.");
    return true;
}

COMMAND(app_list, .name = "app list", .arguments = "", .summary = "List the apps",
        .examples = "tender app list\ntender app list --json", .needs_db = true, .run = app_list);
