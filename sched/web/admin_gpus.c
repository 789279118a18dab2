/* `admin/gpus`: each GPU version's CPU load across the fleet, and what reserving cores gains. */
#include "policy/budget_report.h"
#include "report/fleet.h"
#include "report/gain.h"
#include "web/dash.h"

#include <math.h>

#define CHARTED_VERSIONS 15
#define LOAD_BINS 20
#define REST_FOR_ROW 0.001

static const struct column gain_columns[] = {
    {"label", "Version", CELL_PLAIN},
    {"gpu_hours", "GPU hours run", CELL_PLAIN},
    {"gained_hours", "GPU hours gained", CELL_PLAIN},
    {"gained_share", "Extra GPU work", CELL_PERCENT},
    {"cpu_hours", "CPU hours set aside", CELL_PLAIN},
    {0},
};

static json_t *hours_json(double seconds)
{
    double hours = seconds / HOUR;

    return hours < 100 ? json_real(round(hours * 10) / 10) : json_integer(llround(hours));
}

static json_t *gain_json(struct gain_estimate gain)
{
    double share = gain.gpu_seconds > 0 ? gain.gained_seconds / gain.gpu_seconds : 0;

    return json_pack("{so so sf so}", "gpu_hours", hours_json(gain.gpu_seconds), "gained_hours",
                     hours_json(gain.gained_seconds), "gained_share", share, "cpu_hours",
                     hours_json(gain.cpu_seconds));
}

struct fleet {
    json_t *report;
    struct gain_estimate gain;
    int64_t rows;
};

static bool add_version(const struct inquiry *inquiry, const struct version *version, int64_t now,
                        struct fleet *fleet, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    HostBudgets hosts;
    BudgetRuns runs;

    if (!db_budgets_read(inquiry->db, arena, version->id, 0, FLEET_SAMPLED_HOSTS, &hosts, error) ||
        !db_budget_runs(inquiry->db, arena, version->id, hosts, now - DAY, &runs, error))
        return false;
    struct gain_estimate gain = gain_estimate(version, &inquiry->catalog->settings, hosts, runs);

    json_object_update_new(fleet_report_add(fleet->report, arena, version, hosts, 0),
                           gain_json(gain));
    fleet->gain.gpu_seconds += gain.gpu_seconds;
    fleet->gain.gained_seconds += gain.gained_seconds;
    fleet->gain.cpu_seconds += gain.cpu_seconds;
    fleet->rows += (int64_t)hosts.count;
    LIST_EACH (run, runs)
        fleet->rows += run->results;
    return true;
}

static bool measure_fleet(const struct inquiry *inquiry, struct reading *reading, GError **error)
{
    struct fleet fleet = {
        .report = json_keep(inquiry->arena, fleet_report_new(&inquiry->catalog->settings))};

    LIST_EACH (app, inquiry->catalog->apps)
        LIST_EACH (version, app->current)
            if (version_has_budget(*version) &&
                !add_version(inquiry, *version, reading->time, &fleet, error))
                return false;
    json_object_update_new(fleet.report, gain_json(fleet.gain));
    reading->value = fleet.report;
    reading->rest_seconds = (double)fleet.rows * REST_FOR_ROW;
    return true;
}

static struct gauge fleet_gauge = {"measuring the fleet", measure_fleet, .needs_catalog = true,
                                   .wait_ms = 1000};

static void draw_versions(struct web *web, const json_t *versions)
{
    json_auto_t *labels = json_array(), *loads = json_array(), *budgets = json_array();
    const json_t *version;
    size_t i;

    json_array_foreach (versions, i, version) {
        if (!cell_number(version, "hosts") || json_array_size(labels) == CHARTED_VERSIONS)
            continue;
        json_array_append(labels, json_object_get(version, "label"));
        json_array_append(loads, json_object_get(version, "load"));
        json_array_append(budgets, json_object_get(version, "avg_ncpus"));
    }
    if (json_array_size(labels))
        html_chart(web, "CPUs for each task, on the median host",
                   json_pack("{ss sO s[oo]}", "kind", "rows", "labels", labels, "series",
                             chart_series("Load", "blue", json_incref(loads)),
                             chart_series("Budget", "grey", json_incref(budgets))));
}

static void write_versions(struct web *web, const json_t *report, const char *link_path)
{
    const json_t *notes = json_object_get(report, "notes");
    struct fleet_columns columns = fleet_columns(report);

    html_report(web, "Versions", json_object_get(report, "versions"), columns.versions,
                (struct row_link){link_path, "version_id"});
    markup(web,
           "<p class=\"quiet\">Medians over each version's newest %s hosts. Load is the CPUs that "
           "a task uses, Budget its avg_ncpus, Reserving the hosts that keep a core free, and Gain "
           "the speed-up from that.</p>\n",
           phrase_count(FLEET_SAMPLED_HOSTS).text);
    for (size_t i = 0; i < json_array_size(notes); i++)
        html_remark(web, json_string_value(json_array_get(notes, i)));
}

static bool show_fleet(struct web *web, GError **error G_GNUC_UNUSED)
{
    struct glance glance = gauge_read(&fleet_gauge, web->arena);
    const json_t *report = glance.value, *versions = json_object_get(report, "versions");

    if (!report)
        return page_still_counting(web);
    dash_begin(web, "GPU versions");
    if (!json_array_size(versions)) {
        markup(web, "<p>No GPU versions yet. <code>tender version add</code> adds them.</p>\n");
        return true;
    }
    html_reading_age(web, glance);
    markup(web, "<h2>Gained in the past 24 hours</h2>\n<div class=\"stats\">\n");
    for (const struct column *column = gain_columns + 1; column->key; column++) {
        g_autofree char *figure = cell_text(report, column);

        html_stat(web, figure, column->heading);
    }
    markup(web,
           "</div>\n<p class=\"quiet\">A low estimate, against the same hosts with fewer cores "
           "free. It covers each version's newest %s hosts, and is not scaled up.</p>\n"
           "<details><summary>By version</summary>\n",
           phrase_count(FLEET_SAMPLED_HOSTS).text);
    html_report(web, "Gain by version", versions, gain_columns, (struct row_link){0});
    markup(web, "</details>\n<h2>Load</h2>\n");
    draw_versions(web, versions);
    write_versions(web, report, "admin/gpus/");
    return true;
}

/* Bins of a twentieth of a CPU, or wider if some host uses more than one. */
static void draw_loads(struct web *web, HostBudgets hosts)
{
    static const struct column columns[] = {{"load", "Load up to", CELL_PLAIN},
                                            {"without", "No core free", CELL_PLAIN},
                                            {"with", "Cores kept free", CELL_PLAIN},
                                            {0}};
    int counts[LOAD_BINS][2] = {0};
    double top = 1;
    json_t *rows = json_keep(web->arena, json_array());

    LIST_EACH (host, hosts)
        top = fmax(top, ceil(host->budget.load));
    LIST_EACH (host, hosts) {
        int bin = (int)ceil(host->budget.load / top * LOAD_BINS - 1e-9) - 1;

        counts[CLAMP(bin, 0, LOAD_BINS - 1)][budget_reserve(&host->budget) > 0] +=
            host->budget.sample_count > 0;
    }
    for (int i = 0; i < LOAD_BINS; i++)
        json_array_append_new(rows, json_pack("{sf si si}", "load", top * (i + 1) / LOAD_BINS,
                                              "without", counts[i][0], "with", counts[i][1]));
    html_chart(web, "Hosts by the CPUs that a task uses",
               json_pack("{ss si so s[oo]}", "kind", "columns", "stacked", 2, "labels",
                         chart_values(rows, "load"), "series",
                         chart_series(columns[1].heading, "orange", chart_values(rows, "without")),
                         chart_series(columns[2].heading, "blue", chart_values(rows, "with"))));
    html_chart_table(web, "Hosts by load", rows, columns);
}

static bool show_version(struct web *web, GError **error)
{
    const struct version *version = catalog_version(web->catalog, web->id);
    HostBudgets hosts;

    if (!version || !version_has_budget(version))
        return page_not_found(web);
    if (!db_budgets_read(web->db, web->arena, version->id, 0, FLEET_SAMPLED_HOSTS, &hosts, error))
        return false;
    json_t *report = json_keep(web->arena, fleet_report_new(web->settings));
    struct fleet_columns columns = fleet_columns(report);

    fleet_report_add(report, web->arena, version, hosts, PAGE_ROWS);
    dash_begin(web, version_label(web->arena, version));
    write_versions(web, report, NULL);
    if (!hosts.count)
        return true;
    draw_loads(web, hosts);
    markup(web, "<h2>The newest hosts</h2>\n");
    columns.hosts[1] = columns.hosts[0]; /* in place of the version */
    html_report(web, "Hosts", json_object_get(report, "hosts"), columns.hosts + 1,
                (struct row_link){"hosts/", "host"});
    return true;
}

ROUTE(admin_gpus, .path = "admin/gpus", .access = ACCESS_ADMIN, .get = show_fleet, .menu = "GPUs",
      .menu_order = 140);
ROUTE(admin_gpu, .path = "admin/gpus/#", .access = ACCESS_ADMIN, .get = show_version);
