/* `admin/share`: what each submitter has used of each resource, beside what it is entitled to. */
#include "report/shares.h"
#include "web/dash.h"

#define CHARTED_SUBMITTERS 20

static int by_usage(const void *a, const void *b)
{
    double lead =
        cell_number(*(json_t *const *)b, "usage") - cell_number(*(json_t *const *)a, "usage");

    return (lead > 0) - (lead < 0);
}

/* Percentages of everybody's usage, for the submitters that have used most. */
static void draw_usage(struct web *web, const json_t *submitters)
{
    size_t count = json_array_size(submitters);
    const json_t **rows = arena_make(web->arena, const json_t *, count);
    json_t *labels = json_array(), *cpu = json_array(), *memory = json_array(), *gpu = json_array(),
           *entitled = json_array();
    double total = 0;

    for (size_t i = 0; i < count; i++)
        total += cell_number(rows[i] = json_array_get(submitters, i), "usage");
    qsort((void *)rows, count, sizeof(void *), by_usage);
    double scale = total > 0 ? 100 / total : 0;

    for (size_t i = 0; i < MIN(count, CHARTED_SUBMITTERS); i++) {
        json_array_append(labels, json_object_get(rows[i], "submitter"));
        json_array_append_new(cpu, json_real(scale * cell_number(rows[i], "cpu")));
        json_array_append_new(memory, json_real(scale * cell_number(rows[i], "memory")));
        json_array_append_new(gpu, json_real(scale * cell_number(rows[i], "gpu")));
        json_array_append_new(entitled, json_real(100 * cell_number(rows[i], "share_fraction")));
    }
    html_chart(web, "Share of all recent usage, by resource",
               json_pack("{ss ss si so s[oooo]}", "kind", "rows", "unit", "%", "stacked", 3,
                         "labels", labels, "series", chart_series("CPU", "blue", cpu),
                         chart_series("Memory", "orange", memory),
                         chart_series("GPU", "green", gpu),
                         chart_series("Entitled", "grey", entitled)));
}

static bool show_share(struct web *web, GError **error)
{
    struct inquiry inquiry = {.db = web->db, .arena = web->arena, .catalog = web->catalog};
    const json_t *report = json_keep(web->arena, shares_json(&inquiry, web->now, error));

    if (!report)
        return false;
    const json_t *submitters = json_object_get(report, "submitters");
    const json_t *excesses = json_object_get(report, "excess_memory");

    dash_begin(web, "Fair share");
    if (!json_array_size(submitters)) {
        markup(web, "<p>No submitters yet. <code>tender submit</code> adds them.</p>\n");
        return true;
    }
    markup(web,
           "<p>Usage is in time of one CPU, and halves every %s. Memory counts where a task takes "
           "more than its CPUs' part of the host's. Rank 1 is served first.</p>\n",
           text_seconds(cell_number(report, "half_life_seconds")).text);
    draw_usage(web, submitters);
    html_report(web, "Submitters", submitters, share_columns, (struct row_link){0});
    if (json_array_size(excesses)) {
        markup(web, "<h2>Batches that ask for far more memory than they use</h2>\n");
        html_report(web, "Excess memory", excesses, excess_memory_columns,
                    (struct row_link){"admin/batches/", "batch"});
    }
    return true;
}

ROUTE(admin_share, .path = "admin/share", .access = ACCESS_ADMIN, .get = show_share,
      .menu = "Fair share", .menu_order = 130);
