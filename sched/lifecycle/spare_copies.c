/* Gives a second chance to the slow jobs that keep a batch from finishing. */
#include "db/job_record.h"
#include "lifecycle/commit.h"
#include "lifecycle/duties.h"
#include "policy/batch_watch.h"
#include "policy/job_state.h"

static bool add_spares(const struct round *round, const struct batch *batch, GError **error)
{
    struct commit commit = {
        .app = catalog_app(round->catalog, batch->app_id),
        .spare_turnaround = batch_spare_turnaround(batch),
    };
    int64_t sent_by = round->now - (int64_t)batch_spare_after_seconds(batch);
    JobRanges ranges;
    Ids slow_jobs;
    JobRecords jobs;

    if (!commit.app || batch->state != BATCH_ACTIVE)
        return true;
    if (!db_batch_job_ranges(round->db, round->arena, batch->id, &ranges, error) ||
        !db_jobs_sent_by(round->db, round->arena, ranges, sent_by, &slow_jobs, error) ||
        !db_job_records_read(round->db, round->arena, slow_jobs, &jobs, error))
        return false;
    LIST_EACH (job, jobs) {
        job_add_spare(round->arena, job, commit.app);
        if (progress_compare(&job->before, &job->after) != 0)
            *LIST_ADD(round->arena, commit.jobs) = *job;
    }
    return commit.jobs.count == 0 || commit_jobs(round, &commit, error);
}

bool spare_copies(struct round *round, GError **error)
{
    Batches batches;

    if (!db_batches_in_phase(round->db, round->arena, PHASE_TAIL, INT64_MAX, &batches, error))
        return false;
    LIST_EACH (batch, batches) {
        enum batch_phase phase = batch_due_phase(batch);

        if (!(phase == PHASE_TAIL ? add_spares(round, batch, error)
                                  : db_batch_set_phase(round->db, batch, phase, error)))
            return false;
    }
    return true;
}
