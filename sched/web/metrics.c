/* `metrics`, in Prometheus's text format. It answers while the database is away, too. */
#include "base/layout.h"
#include "cache/counters.h"
#include "proto/settings_file.h"
#include "web/figures.h"
#include "web/health.h"
#include "web/web.h"

#include <gio/gio.h>

#define TYPE_METRICS "text/plain; version=0.0.4; charset=utf-8"

/* A row with no name is a further state of the metric above it. */
static const struct app_metric {
    const char *state;
    size_t offset;
    const char *name, *type, *help;
} app_metrics[] = {
#define OF_APP(state_name, member)                                                                 \
    .state = (state_name), .offset = offsetof(struct app_work, member)
    {OF_APP("ready", ready), "jobs", "gauge", "Jobs by state."},
    {OF_APP("running", running)},
    {OF_APP("done", done)},
    {OF_APP("failed", failed)},
    {OF_APP("cancelled", cancelled)},
    {OF_APP("unsent", unsent), "tasks", "gauge", "Tasks in hand. The unsent ones are the queue."},
    {OF_APP("in_progress", in_progress)},
    {OF_APP("overdue", overdue)},
    {OF_APP(NULL, done), "jobs_done_total", "counter", "Jobs checked and delivered."},
    {OF_APP(NULL, failed_tasks), "task_failures_total", "counter", "Tasks that ended badly."},
    {OF_APP(NULL, backlog), "lifecycle_backlog", "gauge", "Events that wait for the life cycle."},
    {OF_APP(NULL, lag_seconds), "lifecycle_lag_seconds", "gauge",
     "How long the oldest unchecked result has waited."},
    {OF_APP(NULL, held_up), "lifecycle_held_jobs", "gauge",
     "Jobs that wait because a validator, an assimilator or the disk failed."},
};

static void declare(GString *text, const char *name, const char *type, const char *help)
{
    g_string_append_printf(text, "# HELP tender_%s %s\n# TYPE tender_%s %s\n", name, help, name,
                           type);
}

static void write_single(GString *text, const char *name, const char *type, const char *help,
                         int64_t value)
{
    declare(text, name, type, help);
    g_string_append_printf(text, "tender_%s %ld\n", name, value);
}

/* Apps' names have no character that a label must escape: see text_is_name. */
static void write_work(GString *text, const struct survey *survey)
{
    const char *name = "";

    write_single(text, "counted_timestamp_seconds", "gauge", "When jobs and tasks were counted.",
                 survey->time);
    for (size_t i = 0; i < G_N_ELEMENTS(app_metrics); i++) {
        const struct app_metric *metric = &app_metrics[i];

        if (metric->name)
            declare(text, name = metric->name, metric->type, metric->help);
        LIST_EACH (app, survey->apps) {
            g_string_append_printf(text, "tender_%s{app=\"%s\"", name, app->name);
            if (metric->state)
                g_string_append_printf(text, ",state=\"%s\"", metric->state);
            g_string_append_printf(text, "} %ld\n", G_STRUCT_MEMBER(int64_t, app, metric->offset));
        }
    }
}

static void write_turnout(GString *text, const struct turnout *turnout)
{
    write_single(text, "accounts", "gauge", "Accounts.", turnout->accounts.all);
    write_single(text, "hosts", "gauge", "Known hosts.", turnout->hosts.all);
    write_single(text, "active_hosts", "gauge", "Hosts with recent credit.",
                 turnout->hosts.with_recent_credit);
}

static void write_latencies(GString *text, const struct counters *counters, uint64_t requests)
{
#define LATENCY "scheduler_request_duration_seconds"
    uint64_t within = 0;

    declare(text, LATENCY, "histogram", "How long the scheduler took to answer.");
    for (int i = 0; i < LATENCY_BUCKETS; i++)
        g_string_append_printf(text, "tender_" LATENCY "_bucket{le=\"%g\"} %lu\n",
                               (double)latency_bounds_us[i] / G_USEC_PER_SEC,
                               within += counters->latencies[i]);
    /* The counters were not read in one instant. */
    requests = MAX(requests, within);
    g_string_append_printf(text,
                           "tender_" LATENCY "_bucket{le=\"+Inf\"} %lu\ntender_" LATENCY
                           "_sum %.6f\ntender_" LATENCY "_count %lu\n",
                           requests, (double)counters->latency_sum_us / G_USEC_PER_SEC, requests);
}

static void write_counters(GString *text, const struct counters *counters)
{
    uint64_t requests = 0;

    declare(text, "scheduler_requests_total", "counter", "Requests to this node, by outcome.");
    for (enum request_outcome outcome = 0; outcome < REQUEST_OUTCOMES; outcome++) {
        g_string_append_printf(text, "tender_scheduler_requests_total{outcome=\"%s\"} %lu\n",
                               request_outcome_name(outcome), counters->requests[outcome]);
        requests += counters->requests[outcome];
    }
    write_single(text, "scheduler_tasks_sent_total", "counter", "Tasks that this node sent.",
                 (int64_t)counters->tasks_sent);
    write_single(text, "scheduler_results_reported_total", "counter",
                 "Results reported to this node.", (int64_t)counters->results_reported);
    write_single(text, "scheduler_rounds_total", "counter",
                 "Transactions, each shared by one or more requests.", (int64_t)counters->rounds);
    write_latencies(text, counters, requests);
}

static void write_parts(struct web *web)
{
    struct health health = health_check(web->arena);

    declare(web->body, "up", "gauge", "Whether the database, and each part of this node, answers.");
    for (int i = 0; i < HEALTH_PARTS; i++)
        g_string_append_printf(web->body, "tender_up{part=\"%s\"} %d\n", health.parts[i].name,
                               health.parts[i].up);
}

static bool is_monitor(const struct web *web, const struct settings *settings)
{
    g_auto(GStrv) words = g_strsplit_set(settings->web.monitors, " \t,", -1);
    g_autoptr(GInetAddress) address = g_inet_address_new_from_string(web->address);

    for (char **word = words; address && *word; word++) {
        g_autoptr(GInetAddressMask) mask = g_inet_address_mask_new_from_string(*word, NULL);

        if (mask && g_inet_address_mask_matches(mask, address))
            return true;
    }
    return false;
}

static bool show_metrics(struct web *web, GError **error G_GNUC_UNUSED)
{
    struct counters counters;

    write_parts(web);
    const struct survey *survey = gauge_read(&work_gauge, web->arena).value;
    const struct turnout *turnout = gauge_read(&turnout_gauge, web->arena).value;

    if (survey)
        write_work(web->body, survey);
    if (turnout)
        write_turnout(web->body, turnout);
    if (counters_read(PATH_COUNTERS, &counters, NULL))
        write_counters(web->body, &counters);
    return web_answer(web, TYPE_METRICS);
}

static bool show_to_monitor(struct web *web, GError **error)
{
    struct settings settings; /* without a catalog, web->settings has missed any reload */

    if (!settings_read(web->arena, PATH_APPLIED_SETTINGS, &settings, error))
        return false;
    if (is_monitor(web, &settings))
        return show_metrics(web, error);
    web->status = HTTP_FORBIDDEN;
    g_string_append_printf(
        web->body, "Add %s to web.monitors, or open admin/metrics as an admin.\n", web->address);
    return true;
}

ROUTE(metrics, .path = "metrics", .call = show_to_monitor, .without_db = true);
ROUTE(admin_metrics, .path = "admin/metrics", .access = ACCESS_ADMIN, .get = show_metrics,
      .menu = "Metrics", .menu_order = 150);
