#include "db/batch_view.h"

#include "db/batch_state.h"
#include "db/sql.h"
#include "model/job.h"

#define CENSUS_PAGE_JOBS 200000

#define UNFINISHED "jobs > done + failed + cancelled"
#define SELECT_BATCHES                                                                             \
    "SELECT " BATCH_STATE_COLUMNS ", app.name, submitter.name, priority, create_time FROM batch "  \
    "JOIN app ON app.id = app_id JOIN submitter ON submitter.id = submitter_id "

static void read_batch(struct sql_rows *rows, struct arena *arena, struct batch_view *batch_r)
{
    db_batch_state_read(rows, arena, &batch_r->row);
    batch_r->app = sql_text(rows, arena);
    batch_r->submitter = sql_text(rows, arena);
    batch_r->priority = sql_int(rows);
    batch_r->create_time = sql_int64(rows);
}

bool db_batch_view(struct db *db, struct arena *arena, const char *name, struct batch_view *batch_r,
                   GError **error)
{
    g_autoptr(SqlRows) rows = sql_query(db, error, SELECT_BATCHES "WHERE batch.name = %s", name);

    *batch_r = (struct batch_view){0};
    if (rows && sql_next(rows))
        read_batch(rows, arena, batch_r);
    return rows;
}

static bool read_batches(struct sql_rows *rows, struct arena *arena, BatchViews *batches_r)
{
    *batches_r = (BatchViews){0};
    while (rows && sql_next(rows))
        read_batch(rows, arena, LIST_ADD(arena, *batches_r));
    return rows;
}

bool db_batches_newest(struct db *db, struct arena *arena, int offset, int limit,
                       BatchViews *batches_r, GError **error)
{
    g_autoptr(SqlRows) rows =
        sql_query(db, error,
                  SELECT_BATCHES "JOIN (SELECT id FROM batch ORDER BY id DESC LIMIT %d, %d) AS few "
                                 "ON few.id = batch.id ORDER BY 1 DESC",
                  offset, limit);

    return read_batches(rows, arena, batches_r);
}

bool db_batches_unfinished(struct db *db, struct arena *arena, BatchViews *batches_r,
                           GError **error)
{
    g_autoptr(SqlRows) rows =
        sql_query(db, error, SELECT_BATCHES "WHERE " UNFINISHED " ORDER BY 1");

    return read_batches(rows, arena, batches_r);
}

/* The rows and the census are both in order of batch. */
static void read_running(struct sql_rows *rows, struct batch_census *census)
{
    size_t at = 0;

    while (sql_next(rows)) {
        int64_t batch_id = sql_int64(rows);
        int64_t running = sql_int64(rows);

        census->sum.running += running;
        while (at < census->batches.count && census->batches.items[at].row.id < batch_id)
            at++;
        if (at < census->batches.count && census->batches.items[at].row.id == batch_id)
            census->batches.items[at].running += running;
    }
}

/* A task with no flags belongs to an open job. */
static bool count_running(struct db *db, census_progress *progress, struct batch_census *census,
                          GError **error)
{
    for (int64_t last = 0, busy;;) {
        if (!sql_query_int(db, &busy, error,
                           "SELECT MIN(id) FROM (SELECT MIN(id) AS id FROM task WHERE id > %ld "
                           "UNION ALL SELECT MIN(task_id) FROM event WHERE task_id > %ld) AS next",
                           last, last))
            return false;
        if (!busy)
            return true;
        int64_t first = task_id_of(task_job_id(busy), 0);

        last = first + task_id_of(CENSUS_PAGE_JOBS, 0) - 1;
        g_autoptr(SqlRows) rows = sql_query(
            db, error,
            "SELECT batch_id, COUNT(*) FROM (SELECT id DIV %d, batch_id FROM task "
            "WHERE id BETWEEN %ld AND %ld AND flags = 0 UNION SELECT job.id, batch_id FROM event "
            "STRAIGHT_JOIN job ON job.id = task_id DIV %d WHERE task_id BETWEEN %ld AND %ld "
            "AND state = %d) AS busy GROUP BY 1 ORDER BY 1",
            JOB_MAX_COPIES, first, last, JOB_MAX_COPIES, first, last, JOB_OPEN);

        if (!rows)
            return false;
        read_running(rows, census);
        if (progress)
            progress("running jobs counted", census->sum.running, 0);
    }
}

bool db_batch_census(struct db *db, struct arena *arena, int64_t which, census_progress *progress,
                     struct batch_census *census_r, GError **error)
{
    db_begin_snapshot(db);
    sql_add(db, "SELECT SUM(jobs), SUM(done), SUM(failed), SUM(cancelled) FROM batch");
    g_autoptr(SqlRows) sums = sql_rows(db);
    sql_add(db, SELECT_BATCHES "WHERE batch.id = %ld OR %d OR (%d AND " UNFINISHED ") ORDER BY 1",
            which, which == BATCHES_ALL, which == BATCHES_UNFINISHED);
    g_autoptr(SqlRows) batches = sql_rows(db);

    if (!db_send(db, error) || !sql_next(sums))
        return false;
    *census_r = (struct batch_census){0};
    census_r->sum.row.jobs = sql_int64(sums);
    census_r->sum.row.done = sql_int64(sums);
    census_r->sum.row.failed = sql_int64(sums);
    census_r->sum.row.cancelled = sql_int64(sums);
    read_batches(batches, arena, &census_r->batches);
    return count_running(db, progress, census_r, error) && db_commit(db, error);
}

bool db_batch_troubles(struct db *db, struct arena *arena, BatchTroubles *troubles_r,
                       GError **error)
{
    g_autoptr(SqlRows) rows =
        sql_query(db, error,
                  "SELECT STRAIGHT_JOIN held.batch_id, jobs, job.name, message FROM "
                  "(SELECT batch_id, COUNT(*) AS jobs, MIN(job_id) AS job_id FROM trouble GROUP BY "
                  "1) AS held "
                  "JOIN trouble USING (batch_id, job_id) JOIN job ON job.id = held.job_id");

    *troubles_r = (BatchTroubles){0};
    while (rows && sql_next(rows)) {
        struct batch_trouble *trouble = LIST_ADD(arena, *troubles_r);

        trouble->batch_id = sql_int64(rows);
        trouble->jobs = sql_int64(rows);
        trouble->example_job = sql_text(rows, arena);
        trouble->message = sql_text(rows, arena);
    }
    return rows;
}

bool db_app_failures(struct db *db, struct arena *arena, int batches, int limit,
                     AppFailures *failures_r, GError **error)
{
    g_autoptr(SqlRows) rows = sql_query(
        db, error,
        "SELECT STRAIGHT_JOIN app.name, batches, top.cause, top.exit_status, tasks, top.jobs, "
        "job.name FROM (SELECT STRAIGHT_JOIN app_id, cause, exit_status, COUNT(*) AS batches, "
        "SUM(tasks) AS tasks, SUM(jobs) AS jobs, MAX(example_job_id) AS job_id "
        "FROM (SELECT id, app_id FROM batch ORDER BY id DESC LIMIT %d) AS few "
        "JOIN batch_failure ON batch_id = few.id WHERE tasks + jobs > 0 GROUP BY 1, 2, 3 "
        "ORDER BY 6 DESC, 5 DESC, 1, 2, 3 LIMIT %d) AS top JOIN app ON app.id = top.app_id "
        "LEFT JOIN job ON job.id = top.job_id ORDER BY 6 DESC, 5 DESC, 1, 3, 4",
        batches, limit);

    *failures_r = (AppFailures){0};
    while (rows && sql_next(rows)) {
        struct app_failure *failure = LIST_ADD(arena, *failures_r);

        failure->app = sql_text(rows, arena);
        failure->batches = sql_int64(rows);
        failure->group.failure.cause = (enum failure_cause)sql_int(rows);
        failure->group.failure.exit_status = sql_int(rows);
        failure->group.tasks = sql_int64(rows);
        failure->group.jobs = sql_int64(rows);
        failure->group.example_job = sql_text(rows, arena);
    }
    return rows;
}

void db_batch_set_priority(struct db *db, int64_t batch_id, int priority)
{
    sql_add(db, "UPDATE batch SET priority = %d WHERE id = %ld", priority, batch_id);
}
