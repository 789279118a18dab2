#include "web/timeline.h"

#include "web/dash.h"

#include <math.h>

static const struct column throughput_columns[] = {
    {"time", "Time", CELL_TIME},
    {"done", "Done an hour", CELL_PLAIN},
    {"failed", "Failed an hour", CELL_PLAIN},
    {0},
};

static const struct column all_columns[] = {
    {"time", "Time", CELL_TIME},
    {"ready", "Ready", CELL_PLAIN},
    {"running", "Running", CELL_PLAIN},
    {"done", "Done an hour", CELL_PLAIN},
    {"failed", "Failed an hour", CELL_PLAIN},
    {"backlog", "Backlog", CELL_PLAIN},
    {0},
};

/* A retry takes jobs out of the failed ones, which is no negative rate. */
static json_t *hourly(int64_t jobs, int64_t seconds)
{
    double rate = (double)MAX(jobs, 0) * HOUR / (double)MAX(seconds, 1);

    if (seconds <= 0)
        return json_null();
    return rate < 100 ? json_real(round(rate * 100) / 100) : json_integer(llround(rate));
}

/* A rate spans at least half a step where it can: the latest sample may come
 * just after the one before. */
static json_t *rows_of(struct web *web, History history, const struct history_range *range)
{
    json_t *rows = json_keep(web->arena, json_array());

    LIST_EACH (sample, history) {
        const struct history_sample *from = sample;

        while (from > history.items && sample->time - from->time < range->step_seconds / 2)
            from--;
        int64_t seconds = sample->time - from->time;

        json_array_append_new(
            rows, json_pack("{sI sI sI sI so so}", "time", (json_int_t)sample->time, "ready",
                            (json_int_t)sample->ready, "running", (json_int_t)sample->running,
                            "backlog", (json_int_t)sample->backlog, "done",
                            hourly(sample->done - from->done, seconds), "failed",
                            hourly(sample->failed - from->failed, seconds)));
    }
    return rows;
}

static json_t *line(const json_t *rows, const char *key, const char *label, const char *colour)
{
    return chart_series(label, colour, chart_values(rows, key));
}

/* second may be NULL. */
static void draw(struct web *web, const char *title, const json_t *rows, json_t *first,
                 json_t *second)
{
    html_chart(web, title,
               json_pack("{ss so s[oo*]}", "kind", "time", "times", chart_values(rows, "time"),
                         "series", first, second));
}

static void draw_throughput(struct web *web, const json_t *rows)
{
    draw(web, "Jobs finished in an hour", rows, line(rows, "done", "Done", "green"),
         line(rows, "failed", "Failed", "red"));
}

void timeline_throughput(struct web *web, History history, const struct history_range *range)
{
    const json_t *rows = rows_of(web, history, range);

    draw_throughput(web, rows);
    html_chart_table(web, "History", rows, throughput_columns);
}

void timeline_all(struct web *web, History history, const struct history_range *range)
{
    const json_t *rows = rows_of(web, history, range);

    markup(web, "<div class=\"charts\">\n");
    draw(web, "Jobs ready", rows, line(rows, "ready", "Ready", "blue"), NULL);
    draw(web, "Jobs running", rows, line(rows, "running", "Running", "blue"), NULL);
    draw_throughput(web, rows);
    draw(web, "Life-cycle backlog", rows, line(rows, "backlog", "Events", "orange"), NULL);
    markup(web, "</div>\n");
    html_chart_table(web, "History", rows, all_columns);
}
