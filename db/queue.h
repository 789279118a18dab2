/* Putting copies of jobs in queues. */
#pragma once

#include "db/db.h"
#include "model/job.h"

struct queue_key {
    int64_t batch_id;
    enum queue_kind kind;
    int size_class;
    int64_t hr_class;
};

/* Finds the queue, or makes it. An existing one is not locked. */
bool db_queue_open(struct db *db, struct queue_key key, int64_t *queue_id_r, GError **error);

struct ready_copy {
    int64_t queue_id, task_id;
};

/* Queues the inserts. Before the commit, call db_queue_changed or db_batch_queues_changed. */
void db_queue_add(struct db *db, const struct ready_copy *copies, size_t count);
