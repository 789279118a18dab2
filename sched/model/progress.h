/* How far a job has got: the columns of `job` that the life cycle writes.
 *
 * A job's history is its marks, with the rows of `task` and `result` whose ids run from
 * task_id_of(job, 0) to task_id_of(job, copies - 1). A copy with neither row was never sent, or
 * was archived: marks outlive archiving. A mark lags its result row by a moment. */
#pragma once

#include "model/batch.h"
#include "model/job.h"

static inline int64_t task_last_id(int64_t job_id)
{
    return task_id_of(job_id, JOB_MAX_COPIES - 1);
}

/* What became of one copy. These letters are stored. */
enum mark {
    /* Queued, or on a host. */
    MARK_FIRST = '.', /* from a QUEUE_FRESH queue; any replicas are made once it is issued */
    MARK_PENDING = 'p',
    MARK_TRUSTED = 't', /* on a host whose result needs no replica */
    MARK_SPARE = 's',
    /* No longer waited for, but a report may still come. */
    MARK_WITHDRAWN = 'w',
    MARK_TIMED_OUT = 'T',
    /* A success that waits for others to agree with it. */
    MARK_CANDIDATE = '?',
    /* Final. The first two earned credit. */
    MARK_CANONICAL = 'C', /* its outputs are the job's, in PATH_RESULTS/JOB/OPEN_NAME */
    MARK_VALID = 'V',
    MARK_INVALID = 'I',
    MARK_MISSING_OUTPUT = 'M',
    MARK_ERROR = 'E',
    MARK_ABORTED = 'A',
    MARK_LOST = 'L',
    MARK_UNUSED = 'U', /* a success with nothing to check it against */
};

bool mark_is_pending(char mark);
bool mark_awaits_report(char mark); /* pending, withdrawn or timed out */

/* The cause that a mark stands for, or CAUSE_NONE. */
enum failure_cause mark_cause(char mark);

/* A word or two for people and scripts, such as "canonical". */
const char *mark_name(char mark);

struct progress {
    enum job_state state;
    const char *marks;      /* one for each copy made */
    int first_copy;         /* since the admin last retried it; limits count from here */
    int64_t hr_class;       /* to which its replicas are bound, or 0 */
    struct failure failure; /* the latest; for a failed job, why it failed */
    int troubles;           /* attempts in a row at which a program or the disk failed */
};

/* The copy marked MARK_CANONICAL, or -1. A job that has one is done as soon as its outputs are
 * delivered. */
int progress_canonical(const struct progress *progress);

/* Whether results are still sought: it is open, and has no canonical one. */
bool progress_undecided(const struct progress *progress);

/* Any fixed order; 0 if they are the same. */
int progress_compare(const struct progress *a, const struct progress *b);
