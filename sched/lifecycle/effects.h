/* All that follows from the changes to a set of jobs, gathered by kind of row. */
#pragma once

#include "db/event.h"
#include "db/job_record.h"
#include "db/merit.h"
#include "db/queue.h"
#include "db/withdraw.h"
#include "policy/batch_watch.h"

struct new_copy {
    struct queue_key queue;
    int64_t task_id;
};

struct effects {
    LIST(struct new_copy) copies;
    Withdrawals withdrawals;
    Ids unwanted_tasks, cancelled_tasks;
    Ids decided_jobs; /* whose replica rows go */
    Replicas released_replicas;
    Grants host_grants, account_grants;
    Deeds trust_gains, false_results;
    Names released_inputs;
    Events reminders;
    LIST(struct batch_tally) tallies; /* in order of batch */
};

struct effects effects_of(struct arena *arena, const struct app *app, JobRecords jobs);
