/* Taking unsent copies out of their queues. */
#pragma once

#include "db/db.h"
#include "model/job.h"

struct withdrawal {
    int64_t batch_id;
    enum queue_kind kind;
    int64_t task_id;
};

typedef LIST(struct withdrawal) Withdrawals;

/* Removes those of the copies that still wait. Once this is sent, no more of them become tasks.
 * Sorts the list. */
bool db_ready_withdraw(struct db *db, Withdrawals copies, GError **error);
