#include "db/batch_chore.h"

#include "db/sql.h"

void db_batch_state_store(struct db *db, const struct batch *batch)
{
    sql_add(db,
            "UPDATE batch SET state = %d, pause_reason = %s, done = %ld, failed = %ld, "
            "cancelled = %ld, phase = %d, proven = %d, early_failures = %d, turnaround = %g, "
            "start_time = %ld, pace = %g, end_time = %ld WHERE id = %ld",
            batch->state, batch->pause_reason, batch->done, batch->failed, batch->cancelled,
            batch->phase, batch->proven, batch->early_failures, batch->turnaround,
            batch->start_time, batch->pace, batch->end_time, batch->id);
}

void db_batch_count_failure(struct db *db, int64_t batch_id, const struct failure_count *count)
{
    sql_add(db,
            "INSERT INTO batch_failure VALUES (%ld, %d, %d, %ld, %ld, %ld) ON DUPLICATE KEY UPDATE "
            "example_job_id = IF(jobs = 0, VALUES(example_job_id), example_job_id), "
            "tasks = tasks + VALUES(tasks), jobs = jobs + VALUES(jobs)",
            batch_id, count->failure.cause, count->failure.exit_status, count->tasks, count->jobs,
            count->example_job_id);
}

void db_queue_limit_turnaround(struct db *db, int64_t queue_id, double seconds)
{
    sql_add(db, "UPDATE queue SET max_turnaround = %g WHERE id = %ld", seconds, queue_id);
}

bool db_batches_in_phase(struct db *db, struct arena *arena, enum batch_phase phase,
                         int64_t ended_by, Batches *batches_r, GError **error)
{
    g_autoptr(SqlRows) rows = sql_query(db, error,
                                        "SELECT " BATCH_STATE_COLUMNS " FROM batch FORCE INDEX "
                                        "(phase) WHERE phase = %d AND end_time <= %ld",
                                        phase, ended_by);

    *batches_r = (Batches){0};
    while (rows && sql_next(rows))
        db_batch_state_read(rows, arena, LIST_ADD(arena, *batches_r));
    return rows != NULL;
}

bool db_batch_set_phase(struct db *db, const struct batch *batch, enum batch_phase phase,
                        GError **error)
{
    sql_add(db,
            "UPDATE batch SET phase = %d WHERE id = %ld AND jobs = %ld AND done = %ld "
            "AND failed = %ld AND cancelled = %ld AND end_time = %ld",
            phase, batch->id, batch->jobs, batch->done, batch->failed, batch->cancelled,
            batch->end_time);
    return db_send(db, error);
}

static void list_task_ranges(struct db *db, JobRanges ranges)
{
    LIST_EACH (range, ranges)
        sql_item(db, "id BETWEEN %ld AND %ld", task_id_of(range->first, 0),
                 task_last_id(range->last));
}

bool db_tasks_any(struct db *db, JobRanges ranges, bool *any_r, GError **error)
{
    sql_list(db, "SELECT 1 FROM task FORCE INDEX (PRIMARY) WHERE { OR } LIMIT 1");
    g_autoptr(SqlRows) rows = sql_rows(db);

    list_task_ranges(db, ranges);
    if (!db_send(db, error))
        return false;
    *any_r = sql_next(rows);
    return true;
}

bool db_jobs_sent_by(struct db *db, struct arena *arena, JobRanges ranges, int64_t sent_by,
                     Ids *job_ids_r, GError **error)
{
    sql_list(db,
             "SELECT DISTINCT id DIV %d AS job_id FROM task FORCE INDEX (PRIMARY) "
             "WHERE flags = 0 AND sent_time <= %ld AND ({ OR }) ORDER BY job_id",
             JOB_MAX_COPIES, sent_by);
    g_autoptr(SqlRows) rows = sql_rows(db);

    list_task_ranges(db, ranges);
    *job_ids_r = (Ids){0};
    if (!db_send(db, error))
        return false;
    db_ids_read(rows, arena, job_ids_r);
    return true;
}

bool db_batch_orders_read(struct db *db, struct arena *arena, BatchOrders *orders_r, GError **error)
{
    g_autoptr(SqlRows) rows =
        sql_query(db, error, "SELECT batch_id, kind, next_job_id FROM batch_order");

    *orders_r = (BatchOrders){0};
    while (rows && sql_next(rows)) {
        struct batch_order *order = LIST_ADD(arena, *orders_r);

        order->batch_id = sql_int64(rows);
        order->action = (enum batch_action)sql_int(rows);
        order->next_job_id = sql_int64(rows);
    }
    return rows != NULL;
}

void db_batch_order_advance(struct db *db, const struct batch_order *order, int64_t next_job_id)
{
#define SAME_ORDER " WHERE batch_id = %ld AND kind = %d AND next_job_id = %ld"
    if (next_job_id)
        sql_add(db, "UPDATE batch_order SET next_job_id = %ld" SAME_ORDER, next_job_id,
                order->batch_id, order->action, order->next_job_id);
    else
        sql_add(db, "DELETE FROM batch_order" SAME_ORDER, order->batch_id, order->action,
                order->next_job_id);
    sql_expect(db, 1);
}
