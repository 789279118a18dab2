/* The rows that `tender audit` sets against each other. Call these in one snapshot. */
#pragma once

#include "db/batch_chore.h"
#include "db/job_record.h"

enum row_kind {
    ROW_READY,
    ROW_TASK,
    ROW_RESULT,
    ROW_REPLICA,
};

/* A row that refers to a job. A replica's task_id is that of the job's copy 0. */
struct job_row {
    int64_t task_id;
    enum row_kind kind;
    int64_t account_id;
    int flags;    /* of a task */
    bool watched; /* a task whose host will be looked at by its deadline */
    enum outcome outcome;
    int64_t nonce;
};

typedef LIST(struct job_row) JobRows;

/* All that refer to ids in this range, in order of task. Ready rows are looked for in the queues of
 * the given jobs' batches. */
bool db_audit_rows(struct db *db, struct arena *arena, struct job_range range, JobRecords jobs,
                   JobRows *rows_r, GError **error);

struct audit_totals {
    Batches batches;      /* in order of id */
    Ids jobs_with_events; /* in order */
    int64_t ready_rows;
};

bool db_audit_totals(struct db *db, struct arena *arena, struct audit_totals *totals_r,
                     GError **error);

struct input_row {
    const char *name;
    int64_t uses;
};

typedef LIST(struct input_row) InputRows;

/* Up to `limit` rows of input_file, in order, from this name on. */
bool db_audit_inputs(struct db *db, struct arena *arena, const char *from, int limit,
                     InputRows *inputs_r, GError **error);
