/* `admin`: what needs attention, and queues and throughput over time. */
#include "report/problems.h"
#include "web/admin.h"
#include "web/figures.h"
#include "web/timeline.h"

#define SHOWN_PROBLEMS 20
#define REST_FOR_BATCH 0.05

static bool find_problems(const struct inquiry *inquiry, struct reading *reading, GError **error)
{
    BatchViews batches;

    if (!db_batches_unfinished(inquiry->db, inquiry->arena, &batches, error))
        return false;
    reading->value =
        json_keep(inquiry->arena, batch_problems(inquiry, batches.items, batches.count, error));
    reading->rest_seconds = (double)batches.count * REST_FOR_BATCH;
    return reading->value != NULL;
}

static struct gauge problems_gauge = {"looking for problems", find_problems, .needs_catalog = true,
                                      .wait_ms = 500};

void admin_write_problems(struct web *web, const char *batch)
{
    struct glance glance = gauge_read(&problems_gauge, web->arena);
    const json_t *problem;
    size_t i, found = 0;

    json_array_foreach ((const json_t *)glance.value, i, problem) {
        if (batch && !g_str_equal(batch, cell_string(problem, "batch")))
            continue;
        if (found++ == 0)
            markup(web, "<h2>Needs attention</h2>\n");
        if (found <= SHOWN_PROBLEMS)
            html_remark(web, cell_string(problem, "message"));
    }
    if (found > SHOWN_PROBLEMS)
        markup(web, "<p><code>tender status</code> lists %zu more.</p>\n", found - SHOWN_PROBLEMS);
    if (!glance.current)
        markup(web, "<p class=\"quiet\">The check for stuck jobs has not finished. Reload the page "
                    "to see what it finds.</p>\n");
    else if (found)
        html_reading_age(web, glance);
}

static const struct history_range *chosen_range(const struct web *web)
{
    for (int i = 0; i < HISTORY_RANGES; i++)
        if (g_str_equal(web_param(web, "range"), history_ranges[i].key))
            return &history_ranges[i];
    return history_ranges;
}

static bool write_history(struct web *web, const struct survey *survey, const struct app_work *work,
                          GError **error)
{
    const struct history_range *range = chosen_range(web);
    History history;

    if (!db_history_read(web->db, web->arena, range, work->id, survey->time, &history, error))
        return false;
    *LIST_ADD(web->arena, history) = history_sample_of(work, survey->time);
    markup(web, "<h2>Over time</h2>\n<nav class=\"tabs\" aria-label=\"Period\">\n");
    for (const struct history_range *each = history_ranges; each < history_ranges + HISTORY_RANGES;
         each++)
        markup(web, "<a href=\"admin?app=%ld&amp;range=%s\" aria-current=\"%s\">%s</a>\n", work->id,
               each->key, each == range ? "page" : "false", each->label);
    markup(web, "</nav>\n");
    timeline_all(web, history, range);
    return true;
}

static void write_apps(struct web *web, const struct survey *survey)
{
    markup(web, "<h2>By app</h2>\n");
    html_table(web, "Work by app",
               "App|>Ready|>Running|>Done|>Failed|>Tasks unsent|>On hosts|>Overdue|>Backlog");
    LIST_EACH (app, survey->apps) {
        const int64_t counts[] = {app->ready,  app->running,     app->done,    app->failed,
                                  app->unsent, app->in_progress, app->overdue, app->backlog};

        markup(web, "<tr><td><a href=\"admin?app=%ld&amp;range=%s\">%s</a></td>", app->id,
               chosen_range(web)->key, app->name);
        for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
            html_count(web, counts[i]);
        markup(web, "</tr>\n");
    }
    html_table_end(web);
}

static bool show_overview(struct web *web, GError **error)
{
    struct glance glance = gauge_read(&work_gauge, web->arena);
    const struct survey *survey = glance.value;
    int64_t app_id = web_param_int(web, "app");

    if (!survey)
        return page_still_counting(web);
    const struct app_work *work = app_id ? survey_app(survey, app_id) : &survey->sum;

    if (!work)
        return page_not_found(web);
    dash_begin(web, app_id ? arena_printf(web->arena, "Overview of %s", work->name) : "Overview");
    if (!survey->apps.count) {
        markup(web, "<p>No apps yet. <code>tender app add</code> adds them.</p>\n");
        return true;
    }
    markup(web, "<div class=\"stats\">\n");
    html_stat(web, phrase_count((double)work->ready).text, "jobs ready");
    html_stat(web, phrase_count((double)work->running).text, "running");
    html_stat(web, phrase_count((double)work->done).text, "done");
    html_stat(web, phrase_count((double)work->failed).text, "failed");
    markup(web, "</div>\n");
    html_reading_age(web, glance);
    if (!app_id)
        admin_write_problems(web, NULL);
    if (!write_history(web, survey, work, error))
        return false;
    write_apps(web, survey);
    return true;
}

ROUTE(admin, .path = "admin", .access = ACCESS_ADMIN, .get = show_overview, .menu = "Overview",
      .menu_order = 100);
