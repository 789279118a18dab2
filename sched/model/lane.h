/* Ready jobs as policy sees them: in lanes, within which jobs are alike. */
#pragma once

#include "model/job.h"

struct lane_key {
    int64_t app_id, submitter_id, hr_class;
    int64_t priority, kind, size_class;
};

#define JOB_BARRED_ACCOUNTS 4

/* Enough to decide whether a copy suits a host. */
struct job_brief {
    int64_t task_id, queue_id, batch_id;
    struct job_size size;
    double max_turnaround; /* for a spare copy */
    /* Some accounts that have a replica already, or 0. The database knows them all. */
    int64_t barred[JOB_BARRED_ACCOUNTS];
};

/* Puts the account first among the barred; the last drops out. */
static inline void job_brief_bar(struct job_brief *job, int64_t account_id)
{
    memmove(job->barred + 1, job->barred, sizeof job->barred - sizeof *job->barred);
    job->barred[0] = account_id;
}

struct lane {
    struct lane_key key;
};

typedef bool job_filter(const struct job_brief *job, void *context);

/* Where jobs come from: shared memory, in all but unit tests. */
struct job_source {
    /* No job on offer in the lane is below this in any figure. */
    struct job_size (*smallest)(const struct lane *lane);
    /* Claims the lane's first job that passes the filter. Its text is put in arena. */
    bool (*take)(void *context, struct lane *lane, job_filter *filter, void *filter_context,
                 struct arena *arena, struct job_brief *job_r, struct job_text *text_r);
    /* A host is left short of work, and no job on offer in this lane suited it. */
    void (*pass_over)(void *context, struct lane *lane);
    void *context;
};
