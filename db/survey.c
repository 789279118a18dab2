#include "db/survey.h"

#include "base/order.h"
#include "db/sql.h"
#include "model/grant.h"
#include "model/task.h"

static struct app_work *find_app(const struct survey *survey, int64_t app_id)
{
    return survey->apps.count ? bsearch(&app_id, survey->apps.items, survey->apps.count,
                                        sizeof *survey->apps.items, compare_leading_int64)
                              : NULL;
}

const struct app_work *survey_app(const struct survey *survey, int64_t app_id)
{
    return find_app(survey, app_id);
}

int64_t survey_running_jobs(const struct survey *survey, int64_t batch_id)
{
    BatchViews batches = survey->unfinished;
    const struct batch_view *batch = batches.count
                                         ? bsearch(&batch_id, batches.items, batches.count,
                                                   sizeof *batches.items, compare_leading_int64)
                                         : NULL;

    return batch ? batch->running : 0;
}

/* Takes a row in the order of db_survey's query. */
static void read_app(struct sql_rows *rows, struct arena *arena, struct survey *survey)
{
    struct app_work *app = LIST_ADD(arena, survey->apps);

    app->id = sql_int64(rows);
    app->name = sql_text(rows, arena);
    app->title = sql_text(rows, arena);
    survey->rows += sql_int64(rows);
    app->done = sql_int64(rows);
    app->failed = sql_int64(rows);
    app->cancelled = sql_int64(rows);
    app->failed_tasks = sql_int64(rows);
    app->held_up = sql_int64(rows);
    app->in_progress = sql_int64(rows);
    app->overdue = sql_int64(rows);
    app->backlog = sql_int64(rows);
    int64_t first_time = sql_int64(rows);

    app->lag_seconds = first_time ? MAX(0, survey->time - first_time) : 0;
}

static bool read_apps(struct db *db, struct arena *arena, struct survey *survey, GError **error)
{
    g_autoptr(SqlRows) rows = sql_query(
        db, error,
        "SELECT app.id, name, title, batches, done, failed, cancelled, failed_tasks, held_up, "
        "tasks - overdue, overdue, backlog, first_time FROM app "
        "LEFT JOIN (SELECT app_id, COUNT(*) AS batches, SUM(done) AS done, SUM(failed) AS failed, "
        "SUM(cancelled) AS cancelled FROM batch GROUP BY 1) AS b ON b.app_id = app.id "
        "LEFT JOIN (SELECT STRAIGHT_JOIN app_id, SUM(tasks) AS failed_tasks FROM batch_failure "
        "JOIN batch ON id = batch_id GROUP BY 1) AS f ON f.app_id = app.id "
        "LEFT JOIN (SELECT STRAIGHT_JOIN app_id, COUNT(*) AS held_up FROM trouble "
        "JOIN batch ON id = batch_id GROUP BY 1) AS h ON h.app_id = app.id "
        "LEFT JOIN (SELECT app_id, COUNT(*) AS tasks, SUM((flags & %d) > 0) AS overdue FROM task "
        "GROUP BY 1) AS t ON t.app_id = app.id "
        "LEFT JOIN (SELECT app_id, COUNT(*) AS backlog, MIN(IF(kind = %d, NULL, end_time)) AS "
        "first_time FROM event LEFT JOIN result USING (task_id) WHERE due <= %ld GROUP BY 1) AS e "
        "ON e.app_id = app.id ORDER BY 1",
        TASK_OVERDUE, EVENT_AGAIN, survey->time);

    while (rows && sql_next(rows))
        read_app(rows, arena, survey);
    return rows;
}

static bool count_open_work(struct db *db, struct survey *survey, struct app_work *app,
                            GError **error)
{
    int64_t sendable = 0;

    LIST_EACH (batch, survey->unfinished) {
        int64_t ready = batch_open_jobs(&batch->row) - batch->running;

        if (batch->row.app_id != app->id)
            continue;
        app->ready += ready;
        app->running += batch->running;
        sendable += batch->row.state == BATCH_ACTIVE ? ready : 0;
    }
    if (app->ready + app->running > 0 &&
        !sql_query_int(db, &app->unsent, error,
                       "SELECT COUNT(*) FROM (SELECT STRAIGHT_JOIN 1 FROM batch JOIN queue ON "
                       "batch_id = batch.id JOIN ready ON queue_id = queue.id WHERE app_id = %ld "
                       "AND state = %d AND jobs > done + failed + cancelled LIMIT %d) AS few",
                       app->id, BATCH_ACTIVE, SURVEY_COUNTED_UNSENT))
        return false;
    survey->rows += app->unsent + app->in_progress + app->overdue + app->backlog + app->held_up;
    if (app->unsent == SURVEY_COUNTED_UNSENT)
        app->unsent = MAX(app->unsent, sendable);
    return true;
}

static void add_work(struct app_work *sum, const struct app_work *app)
{
    sum->ready += app->ready;
    sum->running += app->running;
    sum->done += app->done;
    sum->failed += app->failed;
    sum->cancelled += app->cancelled;
    sum->unsent += app->unsent;
    sum->in_progress += app->in_progress;
    sum->overdue += app->overdue;
    sum->failed_tasks += app->failed_tasks;
    sum->backlog += app->backlog;
    sum->lag_seconds = MAX(sum->lag_seconds, app->lag_seconds);
    sum->held_up += app->held_up;
}

bool db_survey(struct db *db, struct arena *arena, int64_t now, struct survey *survey_r,
               GError **error)
{
    struct batch_census census;

    if (!db_batch_census(db, arena, BATCHES_UNFINISHED, NULL, &census, error))
        return false;
    *survey_r = (struct survey){.time = now, .unfinished = census.batches};
    if (!read_apps(db, arena, survey_r, error))
        return false;
    LIST_EACH (app, survey_r->apps) {
        if (!count_open_work(db, survey_r, app, error))
            return false;
        add_work(&survey_r->sum, app);
    }
    return true;
}

/* Each task that is sent is charged to its submitter. */
bool db_survey_mark(struct db *db, struct arena *arena, int64_t now, const char **mark_r,
                    GError **error)
{
    g_autoptr(SqlRows) rows =
        sql_query(db, error,
                  "SELECT CONCAT_WS(' ', catalog_generation, queue_generation, "
                  "(SELECT CONCAT_WS(' ', SUM(jobs), SUM(done), SUM(failed), SUM(cancelled), "
                  "SUM(state)) FROM batch), "
                  "(SELECT SUM(tasks) FROM batch_failure), (SELECT COUNT(*) FROM trouble), "
                  "(SELECT SUM(cpu + memory + gpu) FROM submitter_usage), "
                  "(SELECT 'due' FROM event WHERE due <= %ld LIMIT 1)) FROM project",
                  now);

    *mark_r = rows && sql_next(rows) ? sql_text(rows, arena) : "";
    return rows;
}

/* As on statistics sites, a daily average counts as recent above 1. */
#define CREDIT_SUMS(table)                                                                         \
    "SELECT SUM(credit > 0), SUM(average > 1), SUM(average) FROM (SELECT credit, credit_average "  \
    "* POW(2, GREATEST(-1000, LEAST(0, credit_time - %ld) / %g)) AS average FROM " table           \
    ") AS decayed"

static void read_headcount(struct sql_rows *members, struct sql_rows *credit,
                           struct headcount *count_r)
{
    sql_next(members);
    count_r->all = sql_int64(members);
    count_r->new_today = sql_int64(members);
    sql_next(credit);
    count_r->with_credit = sql_int64(credit);
    count_r->with_recent_credit = sql_int64(credit);
    count_r->daily_credit = sql_real(credit);
}

bool db_turnout(struct db *db, int64_t now, struct turnout *turnout_r, GError **error)
{
    sql_add(db, "SELECT COUNT(*), SUM(create_time > %ld) FROM account", now - DAY);
    g_autoptr(SqlRows) accounts = sql_rows(db);
    sql_add(db, CREDIT_SUMS("account"), now, CREDIT_HALF_LIFE_SECONDS);
    g_autoptr(SqlRows) account_credit = sql_rows(db);
    sql_add(db, "SELECT COUNT(*), SUM(create_time > %ld) FROM host", now - DAY);
    g_autoptr(SqlRows) hosts = sql_rows(db);
    sql_add(db, CREDIT_SUMS("host_credit"), now, CREDIT_HALF_LIFE_SECONDS);
    g_autoptr(SqlRows) host_credit = sql_rows(db);

    if (!db_send(db, error))
        return false;
    read_headcount(accounts, account_credit, &turnout_r->accounts);
    read_headcount(hosts, host_credit, &turnout_r->hosts);
    return true;
}

bool db_ping(struct db *db, GError **error)
{
    int64_t generation;

    return sql_query_int(db, &generation, error, "SELECT catalog_generation FROM project");
}
