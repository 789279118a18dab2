/* The public status page, and the XML form of it that statistics sites read. Both come from gauges,
 * and name no account, host, batch or submitter. */
#include "policy/credit.h"
#include "web/dash.h"
#include "web/figures.h"
#include "web/health.h"
#include "web/timeline.h"

#define XML_CACHE_SECONDS 60

static const struct history_range *const shown_range = &history_ranges[1];

static bool read_history(const struct inquiry *inquiry, struct reading *reading, GError **error)
{
    History *history = arena_make(inquiry->arena, History, 1);

    reading->value = history;
    reading->rest_seconds = 60;
    return db_history_read(inquiry->db, inquiry->arena, shown_range, 0, reading->time, history,
                           error);
}

static struct gauge history_gauge = {"reading the history", read_history, .wait_ms = 300};

static double gigaflops(const struct turnout *turnout)
{
    return turnout->accounts.daily_credit / credit_for_job(1e9 * DAY);
}

static const char *speed_text(struct arena *arena, double gflops)
{
    return gflops >= 1e6   ? arena_printf(arena, "%.1f PFLOPS", gflops / 1e6)
           : gflops >= 1e3 ? arena_printf(arena, "%.1f TFLOPS", gflops / 1e3)
                           : arena_printf(arena, "%.1f GFLOPS", gflops);
}

static void write_parts(struct web *web)
{
    struct health health = health_check(web->arena);

    markup(web, "<p class=\"note %s\">%s</p>\n<ul class=\"parts\" aria-label=\"Parts\">\n",
           health.up ? "good" : "bad",
           health.up ? "The project is up."
                     : "Part of the project is down. BOINC keeps finished work, and tries again.");
    for (int i = 0; i < HEALTH_PARTS; i++) {
        markup(web, "<li><span class=\"badge %s\">%s: %s</span></li>\n",
               health.parts[i].up ? "good" : "bad", health.parts[i].name,
               health.parts[i].up ? "up" : "down");
    }
    markup(web, "</ul>\n");
}

static void write_work(struct web *web, const struct survey *survey)
{
    markup(web, "<div class=\"stats\">\n");
    html_stat(web, phrase_count((double)survey->sum.unsent).text, "tasks ready to send");
    html_stat(web, phrase_count((double)survey->sum.in_progress).text, "tasks in progress");
    html_stat(web, phrase_count((double)survey->sum.backlog).text, "waiting to be checked");
    html_stat(web, phrase_count((double)survey->sum.done).text, "jobs done");
    markup(web, "</div>\n");
    if (!survey->apps.count)
        return;
    html_table(web, "Work by app", "App|>Ready to send|>In progress|>Jobs done");
    LIST_EACH (app, survey->apps) {
        markup(web, "<tr><td>%s</td>", app->title);
        html_count(web, app->unsent);
        html_count(web, app->in_progress);
        html_count(web, app->done);
        markup(web, "</tr>\n");
    }
    html_table_end(web);
}

static void write_turnout(struct web *web, const struct turnout *turnout)
{
    const struct headcount *counts[] = {&turnout->accounts, &turnout->hosts};

    markup(web, "<p>By their recent credit, they give %s.</p>\n",
           speed_text(web->arena, gigaflops(turnout)));
    html_table(web, "Volunteers", "Kind|>All|>With credit|>With recent credit|>New in 24 hours");
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        markup(web, "<tr><td>%s</td>", i ? "Computers" : "Accounts");
        html_count(web, counts[i]->all);
        html_count(web, counts[i]->with_credit);
        html_count(web, counts[i]->with_recent_credit);
        html_count(web, counts[i]->new_today);
        markup(web, "</tr>\n");
    }
    html_table_end(web);
}

static void write_page(struct web *web, struct glance work, struct glance turnout)
{
    const History *history = gauge_read(&history_gauge, web->arena).value;

    dash_begin(web, "Status");
    write_parts(web);
    markup(web, "<h2>Work</h2>\n");
    if (work.value)
        write_work(web, work.value);
    html_reading_age(web, work);
    if (history && history->count > 2)
        timeline_throughput(web, *history, shown_range);
    markup(web, "<h2>Volunteers</h2>\n");
    if (turnout.value)
        write_turnout(web, turnout.value);
    html_reading_age(web, turnout);
}

static void write_item(struct web *web, const char *tag, int64_t value)
{
    markup(web, "<%s>%ld</%s>\n", tag, value, tag);
}

static void write_headcount(struct web *web, const char *whom, const struct headcount *count)
{
    write_item(web, arena_printf(web->arena, "%s_with_recent_credit", whom),
               count->with_recent_credit);
    write_item(web, arena_printf(web->arena, "%s_with_credit", whom), count->with_credit);
    write_item(web, arena_printf(web->arena, "%s_registered_in_past_24_hours", whom),
               count->new_today);
}

static void write_daemons(struct web *web)
{
    g_autoptr(GUri) url = g_uri_parse(web->settings->project.url, G_URI_FLAGS_NONE, NULL);
    struct health health = health_check(web->arena);

    markup(web, "<daemon_status>\n");
    for (int i = 0; i < HEALTH_PARTS; i++) {
        markup(web,
               "<daemon>\n<host>%s</host>\n<command>%s</command>\n<status>%s</status>\n</daemon>\n",
               g_uri_get_host(url), health.parts[i].name,
               health.parts[i].up ? "running" : "not running");
    }
    markup(web, "</daemon_status>\n");
}

/* Files are deleted as a job ends, so nothing waits for that. */
static void write_xml(struct web *web, const struct survey *survey, const struct turnout *turnout)
{
    markup(web, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<server_status>\n");
    write_daemons(web);
    markup(web, "<database_file_states>\n");
    write_item(web, "results_ready_to_send", survey->sum.unsent);
    write_item(web, "results_in_progress", survey->sum.in_progress);
    write_item(web, "workunits_waiting_for_validation", survey->sum.backlog);
    write_item(web, "workunits_waiting_for_assimilation", survey->sum.held_up);
    write_item(web, "workunits_waiting_for_deletion", 0);
    write_item(web, "results_waiting_for_deletion", 0);
    markup(web, "<transitioner_backlog_hours>%.4f</transitioner_backlog_hours>\n",
           (double)survey->sum.lag_seconds / HOUR);
    write_headcount(web, "users", &turnout->accounts);
    write_headcount(web, "hosts", &turnout->hosts);
    markup(web, "<current_floating_point_speed>%.4f</current_floating_point_speed>\n",
           gigaflops(turnout));
    markup(web, "<tasks_by_app>\n");
    LIST_EACH (app, survey->apps) {
        markup(web, "<app>\n<id>%ld</id>\n<name>%s</name>\n", app->id, app->name);
        write_item(web, "unsent", app->unsent);
        write_item(web, "in_progress", app->in_progress);
        markup(web, "</app>\n");
    }
    markup(web, "</tasks_by_app>\n</database_file_states>\n</server_status>\n");
    web_allow_caching(web, XML_CACHE_SECONDS);
    web_answer(web, TYPE_XML);
}

static bool show_status(struct web *web, GError **error G_GNUC_UNUSED)
{
    struct glance work = gauge_read(&work_gauge, web->arena);
    struct glance turnout = gauge_read(&turnout_gauge, web->arena);

    if (!web_param_int(web, "xml"))
        write_page(web, work, turnout);
    else if (work.value && turnout.value)
        write_xml(web, work.value, turnout.value);
    else
        return page_still_counting(web);
    return true;
}

static bool show_old_address(struct web *web, GError **error)
{
    return web_param_int(web, "xml") ? show_status(web, error) : web_redirect(web, "status");
}

ROUTE(status, .path = "status", .access = ACCESS_PUBLIC, .get = show_status, .menu = "Status",
      .menu_order = 50);
ROUTE(server_status, .path = "server_status.php", .access = ACCESS_PUBLIC, .get = show_old_address);
