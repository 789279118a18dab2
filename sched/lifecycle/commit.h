/* Storing changed jobs with all that follows from their changes, in one transaction. This is the
 * only writer of a job's state. */
#pragma once

#include "db/batch_chore.h"
#include "db/event.h"
#include "lifecycle/round.h"
#include "model/job_record.h"

struct commit {
    const struct app *app; /* of all the jobs */
    JobRecords jobs;
    Events handled;                  /* to be deleted */
    const struct batch_order *order; /* if set, to be moved on to next_job_id */
    int64_t next_job_id;
    double spare_turnaround; /* for the queues of any new spare copies */
};

/* Then wakes the feeder if need be, and deletes spent uploads. If another was first to change one
 * of the jobs, nothing is stored and the error is ERROR_DB_CONFLICT. */
bool commit_jobs(const struct round *round, const struct commit *commit, GError **error);
