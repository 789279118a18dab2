#include "db/job_view.h"

#include "db/sql.h"

/* What the tables `task` and `result` have in common, for read_sending. */
#define SENDING_COLUMNS                                                                            \
    "copy.host_id, copy.account_id, version_id, domain_name, sent_time, avg_ncpus"
#define WITH_HOST " AS copy LEFT JOIN host_profile USING (host_id) "

static void read_job(struct sql_rows *rows, struct arena *arena, struct job_view *job_r)
{
    job_r->id = sql_int64(rows);
    job_r->text.name = sql_text(rows, arena);
    job_r->text.args = sql_text(rows, arena);
    job_r->text.inputs = sql_text(rows, arena);
    job_r->size.fpops = sql_real(rows);
    job_r->size.memory_bytes = sql_real(rows);
    job_r->size.disk_bytes = sql_real(rows);
    job_r->progress.state = (enum job_state)sql_int(rows);
    job_r->progress.marks = sql_text(rows, arena);
    job_r->progress.failure.cause = (enum failure_cause)sql_int(rows);
    job_r->progress.failure.exit_status = sql_int(rows);
    job_r->progress.troubles = sql_int(rows);
    job_r->batch = sql_text(rows, arena);
    job_r->app = sql_text(rows, arena);
    job_r->submitter = sql_text(rows, arena);
    job_r->trouble = sql_text(rows, arena);
    job_r->copies = arena_make(arena, struct copy_view, strlen(job_r->progress.marks));
}

/* Takes the task's id and SENDING_COLUMNS, and returns the copy that they are about. */
static struct copy_view *read_sending(struct sql_rows *rows, struct arena *arena,
                                      const struct job_view *job)
{
    struct copy_view *copy = &job->copies[task_copy(sql_int64(rows))];

    copy->host_id = sql_int64(rows);
    copy->account_id = sql_int64(rows);
    copy->version_id = sql_int64(rows);
    copy->host_name = sql_text(rows, arena);
    copy->sent_time = sql_int64(rows);
    copy->avg_ncpus = sql_real(rows);
    return copy;
}

static void read_result(struct sql_rows *rows, struct arena *arena, struct copy_view *copy)
{
    copy->has_result = true;
    copy->outcome = (enum outcome)sql_int(rows);
    copy->exit_status = sql_int(rows);
    copy->end_time = sql_int64(rows);
    copy->cpu_seconds = sql_real(rows);
    copy->elapsed_seconds = sql_real(rows);
    copy->peak_memory_bytes = sql_real(rows);
    copy->stderr_out = sql_span(rows);
    copy->stderr_out.bytes = arena_copy(arena, copy->stderr_out.bytes, copy->stderr_out.length);
}

static bool read_copies(struct db *db, struct arena *arena, const struct job_view *job,
                        GError **error)
{
    int64_t first = task_id_of(job->id, 0);
    int64_t end = task_id_of(job->id, (int)strlen(job->progress.marks));

    sql_add(db,
            "SELECT id, " SENDING_COLUMNS ", deadline, flags FROM task" WITH_HOST
            "WHERE id >= %ld AND id < %ld",
            first, end);
    g_autoptr(SqlRows) tasks = sql_rows(db);
    sql_add(db,
            "SELECT task_id, " SENDING_COLUMNS ", outcome, exit_status, end_time, cpu_seconds, "
            "elapsed_seconds, peak_memory_bytes, stderr FROM result" WITH_HOST
            "WHERE task_id >= %ld AND task_id < %ld",
            first, end);
    g_autoptr(SqlRows) results = sql_rows(db);

    if (!db_commit(db, error))
        return false;
    while (sql_next(tasks)) {
        struct copy_view *copy = read_sending(tasks, arena, job);

        copy->on_host = true;
        copy->deadline = sql_int64(tasks);
        copy->flags = sql_int(tasks);
    }
    while (sql_next(results))
        read_result(results, arena, read_sending(results, arena, job));
    return true;
}

bool db_job_view(struct db *db, struct arena *arena, const char *name, struct job_view *job_r,
                 GError **error)
{
    db_begin_snapshot(db);
    g_autoptr(SqlRows) rows = sql_query(
        db, error,
        "SELECT job.id, job.name, args, inputs, fpops, memory_bytes, disk_bytes, job.state, marks, "
        "cause, exit_status, troubles, batch.name, app.name, submitter.name, message FROM job "
        "JOIN batch ON batch.id = job.batch_id JOIN app ON app.id = app_id "
        "JOIN submitter ON submitter.id = submitter_id "
        "LEFT JOIN trouble ON trouble.batch_id = batch.id AND job_id = job.id WHERE job.name = %s",
        name);

    *job_r = (struct job_view){0};
    if (!rows || !sql_next(rows)) {
        db_rollback(db);
        return rows &&
               fail(error, ERROR_INPUT,
                    "there is no job \"%s\". A task's name is its job's with _N after it", name);
    }
    read_job(rows, arena, job_r);
    return read_copies(db, arena, job_r, error);
}

bool db_jobs_done(struct db *db, struct arena *arena, struct job_range range, JobNames *names_r,
                  GError **error)
{
    g_autoptr(SqlRows) rows =
        sql_query(db, error, "SELECT name FROM job WHERE id BETWEEN %ld AND %ld AND state = %d",
                  range.first, range.last, JOB_DONE);

    *names_r = (JobNames){0};
    while (rows && sql_next(rows))
        *LIST_ADD(arena, *names_r) = sql_text(rows, arena);
    return rows;
}
