#include "db/feed.h"

#include "db/sql.h"
#include "db/task.h"

#define QUEUE_COLUMNS                                                                              \
    "SELECT STRAIGHT_JOIN queue.id, batch_id, app_id, submitter_id, hr_class, priority, kind, "    \
    "size_class, max_turnaround, state = 0, quorum > 1 AND kind <> %d FROM "
#define QUEUE_OWNERS " JOIN batch ON batch.id = batch_id JOIN app ON app.id = app_id "
#define READY_JOBS                                                                                 \
    "SELECT STRAIGHT_JOIN task_id, " JOB_COLUMNS " FROM ready FORCE INDEX (PRIMARY) "              \
    "JOIN job ON job.id = task_id DIV %d "                                                         \
    "WHERE queue_id = %ld AND task_id > %ld AND task_id < %ld ORDER BY task_id"

bool db_feed_queues(struct db *db, int64_t generation, struct arena *arena, QueueRows *queues_r,
                    GError **error)
{
    g_autoptr(SqlRows) rows =
        generation > 0
            ? sql_query(db, error, QUEUE_COLUMNS "queue" QUEUE_OWNERS "WHERE generation > %ld",
                        QUEUE_FRESH, generation)
            : sql_query(db, error,
                        QUEUE_COLUMNS "(SELECT DISTINCT queue_id FROM ready) AS filled "
                                      "JOIN queue ON queue.id = queue_id" QUEUE_OWNERS,
                        QUEUE_FRESH);

    *queues_r = (QueueRows){0};
    while (rows && sql_next(rows)) {
        struct queue_row *queue = LIST_ADD(arena, *queues_r);

        queue->id = sql_int64(rows);
        queue->batch_id = sql_int64(rows);
        queue->key.app_id = sql_int64(rows);
        queue->key.submitter_id = sql_int64(rows);
        queue->key.hr_class = sql_int64(rows);
        queue->key.priority = sql_int64(rows);
        queue->key.kind = sql_int64(rows);
        queue->key.size_class = sql_int64(rows);
        queue->max_turnaround = sql_real(rows);
        queue->active = sql_int(rows);
        queue->replicated = sql_int(rows);
    }
    return rows != NULL;
}

#define REPLICAS "SELECT job_id, account_id FROM replica WHERE job_id IN ({,}) ORDER BY job_id"

static bool read_barred(struct db *db, const ReadyJobs *jobs, bool backwards, GError **error)
{
    const struct ready_job *end = jobs->items + jobs->count;
    struct ready_job *first = jobs->items;
    int direction = backwards ? -1 : 1;

    sql_list(db, backwards ? REPLICAS " DESC" : REPLICAS);
    g_autoptr(SqlRows) rows = sql_rows(db);
    LIST_EACH (job, *jobs)
        sql_item(db, "%ld", task_job_id(job->brief.task_id));
    if (!db_send(db, error))
        return false;
    while (sql_next(rows)) {
        int64_t job_id = sql_int64(rows);
        int64_t account_id = sql_int64(rows);

        while (first < end && direction * (task_job_id(first->brief.task_id) - job_id) < 0)
            first++;
        for (struct ready_job *job = first; job < end && task_job_id(job->brief.task_id) == job_id;
             job++)
            job_brief_bar(&job->brief, account_id);
    }
    return true;
}

bool db_feed_jobs(struct db *db, const struct queue_row *queue, struct stretch stretch,
                  bool backwards, int limit, struct arena *arena, ReadyJobs *jobs_r, GError **error)
{
    g_autoptr(SqlRows) rows =
        sql_query(db, error, backwards ? READY_JOBS " DESC LIMIT %d" : READY_JOBS " LIMIT %d",
                  JOB_MAX_COPIES, queue->id, stretch.after, stretch.before, limit);

    *jobs_r = (ReadyJobs){0};
    while (rows && sql_next(rows)) {
        struct ready_job *job = LIST_ADD(arena, *jobs_r);

        job->brief.queue_id = queue->id;
        job->brief.batch_id = queue->batch_id;
        job->brief.max_turnaround = queue->max_turnaround;
        job->brief.task_id = sql_int64(rows);
        db_job_read(rows, arena, &job->brief.size, &job->text);
    }
    return rows &&
           (!queue->replicated || jobs_r->count == 0 || read_barred(db, jobs_r, backwards, error));
}
