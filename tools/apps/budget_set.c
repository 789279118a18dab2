/* `tender budget pin`, `bound` and `clear`: the admin's say on avg_ncpus. */
#include "db/budget.h"
#include "db/generation.h"
#include "policy/budget_booking.h"
#include "tools/apps/budget.h"
#include "tools/cli/output.h"

static char *min_text, *max_text;

static bool parse_ncpus(const char *text, double *ncpus_r, GError **error)
{
    return (text_parse_real(text, ncpus_r) && *ncpus_r >= BUDGET_MIN_NCPUS &&
            *ncpus_r <= BUDGET_MAX_NCPUS) ||
           fail(error, ERROR_INPUT,
                "\"%s\" is not a number of CPUs; give one from %g to %d, such as 0.5", text,
                BUDGET_MIN_NCPUS, BUDGET_MAX_NCPUS);
}

static bool commit_and_print(struct cli *cli, Versions versions, GError **error)
{
    static const struct column columns[] = {
        {"label", "Version", CELL_PLAIN}, {"pin", "Pin", CELL_PLAIN},
        {"pinned_by", "By", CELL_PLAIN},  {"min_ncpus", "Min", CELL_PLAIN},
        {"max_ncpus", "Max", CELL_PLAIN}, {0},
    };

    db_catalog_changed(cli->db);
    if (!db_commit(cli->db, error) || !versions_reload(cli, error))
        return false;
    json_t *rows = json_array();

    LIST_EACH (version, versions)
        json_array_append_new(
            rows, budget_version_json(cli->arena, catalog_version(cli->catalog, (*version)->id)));
    output_table(cli, rows, columns, "");
    return true;
}

static bool run_pin(struct cli *cli, GError **error)
{
    char *words[4] = {0};
    Versions versions;
    double ncpus;

    memcpy(words, cli->args, (size_t)(cli->arg_count - 1) * sizeof *words);
    if (!parse_ncpus(cli->args[cli->arg_count - 1], &ncpus, error) ||
        !budget_select(cli, words, &versions, error))
        return false;
    db_begin(cli->db);
    LIST_EACH (version, versions)
        db_budget_pin(cli->db, (*version)->id, ncpus);
    return commit_and_print(cli, versions, error);
}

COMMAND(
    budget_pin, .name = "budget pin", .arguments = "APP [NUMBER [PLATFORM[__CLASS]]] CPUS",
    .min_args = 2, .max_args = 4, .summary = "Send one avg_ncpus to every host",
    .details = "Tasks are still measured. A host gets less only if the value could leave a GPU "
               "idle.\nA later version starts without the pin.",
    .examples = "tender budget pin fold 1\ntender budget pin fold 1.02 windows_x86_64__cuda 0.5",
    .needs_db = true, .run = run_pin);

static bool run_bound(struct cli *cli, GError **error)
{
    Versions versions;
    double min = 0, max = 0;

    if (!min_text && !max_text)
        return fail(error, ERROR_INPUT,
                    "give --min, --max or both; `tender budget clear` removes bounds");
    if ((min_text && !parse_ncpus(min_text, &min, error)) ||
        (max_text && !parse_ncpus(max_text, &max, error)) ||
        !budget_select(cli, cli->args, &versions, error))
        return false;
    db_begin(cli->db);
    LIST_EACH (version, versions) {
        double low = min_text ? min : (*version)->min_ncpus,
               high = max_text ? max : (*version)->max_ncpus;

        if (high > 0 && low > high)
            return fail(error, ERROR_INPUT,
                        "%s would have a minimum of %g above a maximum of %g; give both --min and "
                        "--max, in that order of size",
                        version_label(cli->arena, *version), low, high);
        db_budget_bound(cli->db, (*version)->id, low, high);
    }
    return commit_and_print(cli, versions, error);
}

static const GOptionEntry bound_options[] = {
    {"min", 0, 0, G_OPTION_ARG_STRING, &min_text, "The least avg_ncpus to send", "CPUS"},
    {"max", 0, 0, G_OPTION_ARG_STRING, &max_text, "The most avg_ncpus to send", "CPUS"},
    {0},
};

COMMAND(budget_bound, .name = "budget bound", .arguments = "APP [NUMBER [PLATFORM[__CLASS]]]",
        .min_args = 1, .max_args = 3, .summary = "Keep the measured avg_ncpus within bounds",
        .details = "Trials keep within them too. A pin goes before them.",
        .examples = "tender budget bound fold --min 0.2 --max 1", .options = bound_options,
        .needs_db = true, .run = run_bound);

static bool run_clear(struct cli *cli, GError **error)
{
    Versions versions;

    if (!budget_select(cli, cli->args, &versions, error))
        return false;
    db_begin(cli->db);
    LIST_EACH (version, versions) {
        db_budget_pin(cli->db, (*version)->id, 0);
        db_budget_bound(cli->db, (*version)->id, 0, 0);
    }
    return commit_and_print(cli, versions, error);
}

COMMAND(budget_clear, .name = "budget clear", .arguments = "APP [NUMBER [PLATFORM[__CLASS]]]",
        .min_args = 1, .max_args = 3, .summary = "Remove the pin and the bounds",
        .details = "The measurements stay. So does an <avg_ncpus> in plan_class_spec.xml.",
        .examples = "tender budget clear fold", .needs_db = true, .run = run_clear);
