/* What the life cycle reads and writes of batches. */
#pragma once

#include "db/batch_state.h"
#include "db/ids.h"
#include "model/progress.h"

/* Each only queues its statements. The first is for a batch that was loaded with its lock. */
void db_batch_state_store(struct db *db, const struct batch *batch);
void db_batch_count_failure(struct db *db, int64_t batch_id, const struct failure_count *count);
void db_queue_limit_turnaround(struct db *db, int64_t queue_id, double seconds);

typedef LIST(struct batch) Batches;

/* Those in a phase whose last job ended no later than this. */
bool db_batches_in_phase(struct db *db, struct arena *arena, enum batch_phase phase,
                         int64_t ended_by, Batches *batches_r, GError **error);

/* Does nothing if jobs have been added or have ended since the batch was read. */
bool db_batch_set_phase(struct db *db, const struct batch *batch, enum batch_phase phase,
                        GError **error);

/* The jobs in these ranges with a task that is still awaited and was sent by then, in order. */
bool db_jobs_sent_by(struct db *db, struct arena *arena, JobRanges ranges, int64_t sent_by,
                     Ids *job_ids_r, GError **error);

/* Whether a host holds a copy of a job in these ranges. */
bool db_tasks_any(struct db *db, JobRanges ranges, bool *any_r, GError **error);

struct batch_order {
    int64_t batch_id;
    enum batch_action action;
    int64_t next_job_id;
};

typedef LIST(struct batch_order) BatchOrders;

bool db_batch_orders_read(struct db *db, struct arena *arena, BatchOrders *orders_r,
                          GError **error);

/* Queues moving an order on, or removing it if next_job_id is 0. The send is an ERROR_DB_CONFLICT
 * if it has changed since it was read. */
void db_batch_order_advance(struct db *db, const struct batch_order *order, int64_t next_job_id);
