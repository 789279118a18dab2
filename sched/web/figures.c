#include "web/figures.h"

#include "db/history.h"

/* Reading a row takes a microsecond or two, so these keep the cost below 1% of a core. */
#define REST_FOR_WORK_ROW 0.0005
#define REST_FOR_MEMBER 0.004
/* While no work moves a count stands for this many rests, so an idle project costs next to nothing.
 * It ends, since the mark misses a few changes, such as the report of a task that is not needed. */
#define IDLE_RESTS 50

/* A survey, shared by every reading for which it stands. */
struct count {
    struct arena *arena;
    struct survey survey;
    const char *mark; /* from just before it */
};

/* Only one thread measures work at a time. */
static struct count *last_count;
static int64_t stored_step;

static void count_clear(void *count)
{
    arena_free(((struct count *)count)->arena);
}

static void count_release(void *count)
{
    g_atomic_rc_box_release_full(count, count_clear);
}

static double rest_after(const struct survey *survey)
{
    return (double)survey->rows * REST_FOR_WORK_ROW;
}

static bool still_stands(const struct count *count, const char *mark, int64_t now)
{
    return count && !count->survey.sum.backlog && g_str_equal(count->mark, mark) &&
           now >= count->survey.time &&
           (double)(now - count->survey.time) < IDLE_RESTS * rest_after(&count->survey);
}

static bool count_anew(struct db *db, const char *mark, int64_t now, GError **error)
{
    struct count *count = g_atomic_rc_box_new0(struct count);

    count->arena = arena_new();
    count->mark = arena_text(count->arena, mark);
    g_clear_pointer(&last_count, count_release);
    if (db_survey(db, count->arena, now, &count->survey, error))
        last_count = count;
    else
        count_release(count);
    return last_count != NULL;
}

static void keep_in_history(struct db *db, const struct survey *survey)
{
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
    const char *mark;

    if (!db_survey_mark(inquiry->db, inquiry->arena, reading->time, &mark, error))
        return false;
    if (!still_stands(last_count, mark, reading->time) &&
        !count_anew(inquiry->db, mark, reading->time, error))
        return false;
    arena_own(inquiry->arena, g_atomic_rc_box_acquire(last_count), count_release);
    *survey = last_count->survey;
    survey->time = reading->time;
    keep_in_history(inquiry->db, survey);
    reading->value = survey;
    reading->rest_seconds = rest_after(survey);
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
