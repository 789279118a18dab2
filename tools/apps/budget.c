/* `tender budget`: what GPU versions need from the CPU, by version and by host. */
#include "tools/apps/budget.h"

#include "tools/cli/output.h"

#define MAX_LISTED_HOSTS 100000

static gint64 only_host;
static int listed_hosts = 30;

bool budget_select(const struct cli *cli, char **words, Versions *versions_r, GError **error)
{
    const struct app *app = words[0] ? cli_app(cli, words[0], error) : NULL;
    const char *number = app ? words[1] : NULL;
    Versions named = {0};

    if (words[0] &&
        (!app || !versions_select(cli, app, number, number ? words[2] : NULL, &named, error)))
        return false;
    if (!app)
        LIST_EACH (version, cli->catalog->versions)
            *LIST_ADD(cli->arena, named) = version;
    *versions_r = (Versions){0};
    LIST_EACH (version, named)
        if (version_has_budget(*version) && (number || version_is_current(*version)))
            *LIST_ADD(cli->arena, *versions_r) = *version;
    return versions_r->count > 0 || !app ||
           fail(error, ERROR_INPUT,
                "only GPU versions have a budget, and %s has no such version%s; see `tender "
                "version list %s`",
                app->name, number ? "" : " in use", app->name);
}

static void show_report(const json_t *report)
{
    struct fleet_columns columns = fleet_columns(report);
    const json_t *notes = json_object_get(report, "notes");

    if (!json_array_size(json_object_get(report, "versions"))) {
        output_text("No GPU versions yet. `tender version add` adds them.");
        return;
    }
    output_text_table(json_object_get(report, "versions"), columns.versions);
    if (json_array_size(json_object_get(report, "hosts"))) {
        output_text("%s", "");
        output_text_table(json_object_get(report, "hosts"), columns.hosts);
    }
    for (size_t i = 0; i < json_array_size(notes); i++)
        output_text("%s%s", i ? "" : "\n", json_string_value(json_array_get(notes, i)));
    if (json_is_true(json_object_get(report, "more_hosts")))
        output_text("\nOnly the newest hosts are listed. --limit shows more, and --host one.");
}

static bool run_budget(struct cli *cli, GError **error)
{
    Versions versions;

    if (listed_hosts < 0 || listed_hosts > MAX_LISTED_HOSTS)
        return fail(error, ERROR_INPUT, "--limit is %d; give a number from 0 to %d", listed_hosts,
                    MAX_LISTED_HOSTS);
    if (!budget_select(cli, cli->args, &versions, error))
        return false;
    json_auto_t *report = fleet_report_new(&cli->catalog->settings);

    LIST_EACH (version, versions) {
        g_autoptr(Arena) arena = arena_new();
        HostBudgets hosts;

        if (!db_budgets_read(cli->db, arena, (*version)->id, only_host,
                             MAX(listed_hosts, FLEET_SAMPLED_HOSTS), &hosts, error))
            return false;
        fleet_report_add(report, arena, *version, hosts, (size_t)listed_hosts);
    }
    if (only_host && !json_array_size(json_object_get(report, "hosts")) && listed_hosts)
        return fail(error, ERROR_INPUT,
                    "host %" G_GINT64_FORMAT
                    " has had no task of these GPU versions; `tender explain` says why",
                    only_host);
    output_with(cli, json_incref(report), show_report);
    return true;
}

static const GOptionEntry options[] = {
    {"host", 0, 0, G_OPTION_ARG_INT64, &only_host, "Only this host", "ID"},
    {"limit", 0, 0, G_OPTION_ARG_INT, &listed_hosts, "Hosts to list for each version (30)", "N"},
    {0},
};

COMMAND(
    budget, .name = "budget", .arguments = "[APP [NUMBER [PLATFORM[__CLASS]]]]", .max_args = 3,
    .summary = "Show the CPU that GPU versions need, and what hosts reserve",
    .details = "A version's figures are medians over its newest " G_STRINGIFY(
        FLEET_SAMPLED_HOSTS) " hosts. Load is the CPUs that a task\nuses, Budget its avg_ncpus, "
                             "Reserve the cores kept free, and Gain the speed-up from a reserve.",
    .examples = "tender budget\ntender budget fold --limit 200\ntender budget --host 17",
    .options = options, .needs_db = true, .run = run_budget);
