/* The state machine of a job. Each function changes job->after and nothing else. All that must
 * follow, such as new copies, credit or aborts, is read from how it differs from job->before. */
#pragma once

#include "model/catalog.h"
#include "model/job_record.h"

enum answer {
    ANSWER_YES,
    ANSWER_NO,
    ANSWER_MISSING, /* outputs that should be there are not */
    ANSWER_LOST,  /* of a check: an output may have been lost in a restore, by no fault of the host
                   */
    ANSWER_LATER, /* no verdict: a program or the disk failed */
};

/* Whoever can look at outputs. */
struct judge {
    enum answer (*check)(void *context, const struct copy_record *copy);
    enum answer (*compare)(void *context, const struct copy_record *a, const struct copy_record *b);
    void *context;
};

/* Takes in all that job->copies shows and the marks do not, so events may come in any order, or
 * twice. With spot_check, a job that was just issued is replicated even if its host is trusted.
 * Returns false, with nothing changed, if the judge said ANSWER_LATER. */
bool job_advance(struct arena *arena, struct job_record *job, const struct app *app,
                 struct judge judge, bool spot_check);

/* The canonical result's outputs are with the admin. */
void job_delivered(struct job_record *job);

/* Each does nothing to a job for which it makes no sense. */
void job_cancel(struct arena *arena, struct job_record *job);
void job_retry(struct arena *arena, struct job_record *job);
void job_add_spare(struct arena *arena, struct job_record *job, const struct app *app);

/* How a copy with this mark failed; CAUSE_NONE if it did not. */
struct failure job_copy_failure(const struct copy_record *copy, char mark);

/* How long to wait after this many troubles in a row. */
int job_backoff_seconds(int troubles);
