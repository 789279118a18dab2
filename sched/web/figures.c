#include "web/figures.h"

#include "db/history.h"

/* Reading a row takes a microsecond or two, so these keep the cost below 1% of a core. */
#define REST_FOR_WORK_ROW 0.0005
#define REST_FOR_MEMBER 0.004

static void keep_in_history(struct db *db, const struct survey *survey)
{
    static int64_t stored_step; /* only one thread measures at a time */
    int64_t step = survey->time / history_ranges[0].step_seconds;
    g_autoptr(GError) error = NULL;

    if (step == stored_step || !survey->apps.count)
        return;
    stored_step = step;
    if (!db_history_store(db, survey, &error))
        g_warning("a sample is missing from the history: %s", error->message);
}

static bool measure_work(const struct inquiry *inquiry, struct reading *reading, GError **error)
{
    struct survey *survey = arena_make(inquiry->arena, struct survey, 1);

    if (!db_survey(inquiry->db, inquiry->arena, reading->time, survey, error))
        return false;
    keep_in_history(inquiry->db, survey);
    reading->value = survey;
    reading->rest_seconds = (double)survey->rows * REST_FOR_WORK_ROW;
    return true;
}

static bool measure_turnout(const struct inquiry *inquiry, struct reading *reading, GError **error)
{
    struct turnout *turnout = arena_make(inquiry->arena, struct turnout, 1);

    if (!db_turnout(inquiry->db, reading->time, turnout, error))
        return false;
    reading->value = turnout;
    reading->rest_seconds = (double)(turnout->accounts.all + turnout->hosts.all) * REST_FOR_MEMBER;
    return true;
}

struct gauge work_gauge = {"counting work", measure_work, .wait_ms = 300};
struct gauge turnout_gauge = {"counting hosts", measure_turnout, .wait_ms = 300};
struct gauge *const steady_gauges[] = {&work_gauge, &turnout_gauge, NULL};
