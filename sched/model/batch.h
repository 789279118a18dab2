/* A batch's counts, and why its tasks fail. The enums' numbers are stored. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

enum batch_state {
    BATCH_ACTIVE = 0,
    BATCH_PAUSED = 1,      /* by the admin */
    BATCH_SELF_PAUSED = 2, /* its first results all failed; a good one makes it active again */
    BATCH_CANCELLED = 3,   /* takes no new jobs */
};

/* "active", "paused" (for both kinds) or "cancelled". */
const char *batch_state_name(enum batch_state state);

/* How the life cycle finds batches with chores. It lags behind a submission: to learn whether a
 * batch has ended, use batch_open_jobs. */
enum batch_phase {
    PHASE_BULK = 0,
    PHASE_TAIL = 1, /* its last jobs may get spare copies */
    PHASE_ENDED = 2,
    PHASE_ARCHIVED = 3,
};

/* Result rows that were archived lie in PATH_ARCHIVE/BATCH/, as gzipped JSON Lines. */
#define PATH_ARCHIVE "archive"

struct batch {
    int64_t id;
    const char *name;
    int64_t app_id;
    enum batch_state state;
    const char *pause_reason;
    int64_t jobs, done, failed, cancelled;
    enum batch_phase phase;
    bool proven;        /* it has had a good result */
    int early_failures; /* in a row, while no job is done; a resume clears it */
    double turnaround;  /* usual seconds from issue to a good result; 0 until it is proven */
    int64_t start_time; /* when the first task to be reported was sent */
    double pace;        /* jobs done or failed, each counting less with age, as of end_time */
    int64_t end_time;   /* when a job last ended; 0 if none has */
};

static inline int64_t batch_open_jobs(const struct batch *batch)
{
    return batch->jobs - batch->done - batch->failed - batch->cancelled;
}

/* Counts jobs that have just ended in the pace. */
void batch_add_pace(struct batch *batch, int64_t jobs, int64_t now);

/* The recent rate at which jobs end, for a finish estimate. 0 if none has. */
double batch_jobs_per_second(const struct batch *batch, int64_t now);

enum failure_cause {
    CAUSE_NONE = 0,
    CAUSE_ERROR = 1, /* the only one with an exit status */
    CAUSE_ABORTED = 2,
    CAUSE_TIMED_OUT = 3,
    CAUSE_LOST = 4,
    CAUSE_MISSING_OUTPUT = 5,
    CAUSE_INVALID = 6,
    CAUSE_NO_AGREEMENT = 7, /* of a job, never of a task */
};

struct failure {
    enum failure_cause cause;
    int exit_status;
};

/* A change to one of a batch's failure groups. */
struct failure_count {
    struct failure failure;
    int64_t tasks, jobs;
    int64_t example_job_id;
};

/* Whether the job or its app may be to blame, and not only a host that went away. */
bool failure_is_error(enum failure_cause cause);

/* One word for scripts, such as "timed_out". */
const char *failure_name(enum failure_cause cause);

/* For people, such as "exit status 196: used more disk than the job asked for". */
const char *failure_text(struct arena *arena, struct failure failure);
