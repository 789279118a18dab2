#include "policy/batch_watch.h"

#include "policy/job_state.h"

#include <math.h>

#define TURNAROUND_MEMORY_RESULTS 50
#define MAX_TAIL_JOBS 1000
#define SMALL_TAIL_JOBS 5
#define MIN_SPARE_SECONDS 120
#define SLOW_TURNAROUNDS 1.5

static struct failure_count *count_of(struct arena *arena, struct batch_tally *tally,
                                      struct failure failure, int64_t job_id)
{
    LIST_EACH (count, tally->failures)
        if (count->failure.cause == failure.cause &&
            count->failure.exit_status == failure.exit_status)
            return count;

    struct failure_count *count = LIST_ADD(arena, tally->failures);
    *count = (struct failure_count){.failure = failure, .example_job_id = job_id};
    return count;
}

static void tally_result(struct arena *arena, struct batch_tally *tally,
                         const struct job_record *job, int index)
{
    const struct copy_record *copy = &job->copies[index];
    char was = job->before.marks[index], mark = job_new_mark(job, index);
    struct failure failure = job_copy_failure(copy, mark);

    if (!mark || !copy->ended || !progress_undecided(&job->before))
        return;
    if (!tally->first_sent_time || copy->sent_time < tally->first_sent_time)
        tally->first_sent_time = copy->sent_time;
    if (was != MARK_CANDIDATE &&
        (mark == MARK_CANDIDATE || mark == MARK_CANONICAL || mark == MARK_VALID)) {
        tally->good_results++;
        tally->good_seconds += fmax(0, (double)(copy->end_time - copy->sent_time));
    }
    if (failure.cause != CAUSE_NONE && was != MARK_TIMED_OUT)
        count_of(arena, tally, failure, job->id)->tasks++;
    if (failure_is_error(failure.cause)) {
        tally->bad_results++;
        tally->bad_example = failure;
        tally->bad_example_job = job->name;
    }
}

void batch_tally_job(struct arena *arena, struct batch_tally *tally, const struct job_record *job)
{
    for (int i = 0; i < job->copy_count; i++)
        tally_result(arena, tally, job, i);
    tally->done += job_became(job, JOB_DONE);
    tally->cancelled += job_became(job, JOB_CANCELLED);
    if (job_became(job, JOB_FAILED)) {
        struct failure_count *count = count_of(arena, tally, job->after.failure, job->id);

        tally->failed++;
        tally->failed_example = job;
        count->jobs++;
        count->example_job_id = job->id;
    } else if (job_became(job, JOB_OPEN)) {
        tally->failed--;
        count_of(arena, tally, job->before.failure, job->id)->jobs--;
    }
}

static void take_good_results(struct batch *batch, const struct batch_tally *tally)
{
    double results = tally->good_results;
    double weight = batch->proven ? results / (results + TURNAROUND_MEMORY_RESULTS) : 1;

    batch->turnaround += weight * (tally->good_seconds / results - batch->turnaround);
    batch->proven = true;
}

/* Failures come back sooner than successes, so one broken host can pause a sound batch. */
static void take_good_sign(struct batch *batch)
{
    batch->early_failures = 0;
    if (batch->state == BATCH_SELF_PAUSED) {
        batch->state = BATCH_ACTIVE;
        batch->pause_reason = "";
    }
}

/* Until the batch has a good result, errors count against it. Good results may yet disagree, so
 * from then until a job is done, failed jobs count. */
static void take_early_failures(struct arena *arena, struct batch *batch,
                                const struct batch_tally *tally, int pause_after)
{
    const struct job_record *failed = tally->failed_example;
    int failures = batch->proven ? (int)tally->failed : tally->bad_results;

    if (failures <= 0)
        return;
    batch->early_failures += failures;
    if (batch->state != BATCH_ACTIVE || !pause_after || batch->early_failures < pause_after)
        return;
    batch->state = BATCH_SELF_PAUSED;
    batch->pause_reason = arena_printf(
        arena, "its first %d %s all failed; job %s: %s", batch->early_failures,
        batch->proven ? "jobs" : "results", batch->proven ? failed->name : tally->bad_example_job,
        failure_text(arena, batch->proven ? failed->after.failure : tally->bad_example));
}

void batch_take_tally(struct arena *arena, struct batch *batch, const struct batch_tally *tally,
                      int pause_after, int64_t now)
{
    int64_t finished = tally->done + MAX(0, tally->failed);

    if ((tally->good_results && !batch->proven) || (tally->done && !batch->done))
        take_good_sign(batch);
    batch->done += tally->done;
    batch->failed += tally->failed;
    batch->cancelled += tally->cancelled;
    if (!batch->start_time)
        batch->start_time = tally->first_sent_time;
    if (tally->good_results)
        take_good_results(batch, tally);
    if (!batch->done)
        take_early_failures(arena, batch, tally, pause_after);
    if (finished || tally->cancelled)
        batch_add_pace(batch, finished, now);
    batch->phase = batch_due_phase(batch);
}

enum batch_phase batch_due_phase(const struct batch *batch)
{
    int64_t open = batch_open_jobs(batch);
    int64_t tail = MAX(batch->jobs / 10, MIN(SMALL_TAIL_JOBS, batch->jobs / 2));

    if (open == 0)
        return PHASE_ENDED;
    return batch->proven && open <= MIN(tail, MAX_TAIL_JOBS) ? PHASE_TAIL : PHASE_BULK;
}

double batch_spare_after_seconds(const struct batch *batch)
{
    return fmax(MIN_SPARE_SECONDS, SLOW_TURNAROUNDS * batch->turnaround);
}

double batch_spare_turnaround(const struct batch *batch)
{
    return fmax(MIN_SPARE_SECONDS, batch->turnaround);
}
