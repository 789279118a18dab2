/* A job as the life cycle works on it: read without locks, changed in memory, and stored only if
 * its row is still as it was read. */
#pragma once

#include "model/progress.h"
#include "model/task.h"

/* What is known of one copy. Copies with a final mark, other than the canonical one, are not
 * looked up and stay zeroed. */
struct copy_record {
    int64_t task_id;
    bool held;   /* it has a row in `task`; looked up only where that matters */
    bool issued; /* the next five are set */
    int64_t host_id, account_id, version_id, hr_class;
    bool host_trusted; /* for adaptive replication */
    bool ended;        /* the rest is set */
    enum outcome outcome;
    int exit_status;
    int64_t nonce, sent_time, end_time;
};

struct job_record {
    int64_t id, batch_id;
    const char *name, *inputs;
    struct job_size size;
    struct progress before, after;
    int copy_count; /* the length of before.marks */
    struct copy_record *copies;
    const char *trouble;   /* why it is to be looked at again, or NULL */
    int64_t reminder_time; /* when, if it has trouble or outputs still to deliver */
};

/* In order of id. */
typedef LIST(struct job_record) JobRecords;

/* NULL if it is not among them. */
struct job_record *job_records_find(JobRecords jobs, int64_t id);

/* The copy's mark if it has just changed, and otherwise 0. */
char job_new_mark(const struct job_record *job, int copy);

/* Whether it has just come into this state. */
static inline bool job_became(const struct job_record *job, enum job_state state)
{
    return job->before.state != state && job->after.state == state;
}

static inline bool job_awaits_delivery(const struct job_record *job)
{
    return job->after.state == JOB_OPEN && progress_canonical(&job->after) >= 0;
}

/* Whether the copy has a result that its mark does not show yet. */
bool job_has_news(const struct job_record *job, int copy);

/* Whether it has ended, no host holds a copy and every result has been judged, so that nothing
 * needs its uploads or its result rows. */
bool job_is_settled(const struct job_record *job);
