/* What a batch learns from its jobs: its counts, its usual turnaround, when to pause itself, and
 * when its last jobs deserve spare copies. */
#pragma once

#include "model/job_record.h"

/* What some changed jobs of one batch add up to. */
struct batch_tally {
    int64_t batch_id;
    int64_t done, failed, cancelled; /* a retry takes from failed */
    int good_results, bad_results;
    double good_seconds; /* the sum of their turnarounds */
    int64_t first_sent_time;
    struct failure bad_example;
    const char *bad_example_job;
    const struct job_record *failed_example;
    LIST(struct failure_count) failures;
};

void batch_tally_job(struct arena *arena, struct batch_tally *tally, const struct job_record *job);

/* Whether it leaves the batch as it is. */
static inline bool batch_tally_is_empty(const struct batch_tally *tally)
{
    return !tally->done && !tally->cancelled && !tally->good_results && !tally->bad_results &&
           !tally->failures.count;
}

/* pause_after is the number of early failures that pauses it; 0 for never. */
void batch_take_tally(struct arena *arena, struct batch *batch, const struct batch_tally *tally,
                      int pause_after, int64_t now);

/* The phase that its counts call for. */
enum batch_phase batch_due_phase(const struct batch *batch);

/* In its tail, a job gets a spare copy once a task has been out this long. */
double batch_spare_after_seconds(const struct batch *batch);

/* The longest turnaround that a host which takes a spare may be expected to have. */
double batch_spare_turnaround(const struct batch *batch);
