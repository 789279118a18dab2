/* Pausing, resuming, cancelling and retrying a batch, and reading how it stands. */
#pragma once

#include "db/db.h"
#include "model/batch.h"

struct sql_rows;

/* What db_batch_state_read takes from a row of `batch`. */
#define BATCH_STATE_COLUMNS                                                                        \
    "batch.id, batch.name, batch.app_id, batch.state, pause_reason, batch.jobs, done, failed, "    \
    "cancelled, phase, proven, early_failures, turnaround, start_time, pace, batch.end_time"

void db_batch_state_read(struct sql_rows *rows, struct arena *arena, struct batch *batch_r);

/* With lock, the row stays locked to the end of the transaction. */
bool db_batch_state_load(struct db *db, struct arena *arena, int64_t batch_id, bool lock,
                         struct batch *batch_r, GError **error);

/* These numbers are stored. */
enum batch_action {
    BATCH_PAUSE = 0,
    BATCH_RESUME = 1, /* from either kind of pause */
    BATCH_CANCEL = 2, /* every open job, for good */
    BATCH_RETRY = 3,  /* every failed job; with any, it ends a self-pause or a finished cancel */
};

/* One short transaction of its own; wake the services after it. The state changes at once. For a
 * cancel or a retry the life cycle then goes through the jobs, whether or not the caller waits.
 * An action that the batch's state rules out is an ERROR_INPUT that says why. */
bool db_batch_act(struct db *db, int64_t batch_id, enum batch_action action, GError **error);

/* Whether a cancel or retry is still being carried out. The batch's counts show its progress. */
bool db_batch_has_order(struct db *db, int64_t batch_id, bool *has_order_r, GError **error);

struct failure_group {
    struct failure failure;
    int64_t tasks; /* that ever ended so while their job was open */
    int64_t jobs;  /* that stand failed with this as their last failure */
    const char *example_job;
};

typedef LIST(struct failure_group) FailureGroups;

/* Up to `limit` groups, the largest first. */
bool db_batch_failure_groups(struct db *db, struct arena *arena, int64_t batch_id, int limit,
                             FailureGroups *groups_r, GError **error);

/* The ids that a batch's jobs have, in order. */
struct job_range {
    int64_t first, last;
};

typedef LIST(struct job_range) JobRanges;

bool db_batch_job_ranges(struct db *db, struct arena *arena, int64_t batch_id, JobRanges *ranges_r,
                         GError **error);
