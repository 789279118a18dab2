#include "lifecycle/effects.h"

#include "base/order.h"
#include "policy/credit.h"

static enum queue_kind queue_kind_of(char mark)
{
    return mark == MARK_FIRST ? QUEUE_FRESH : mark == MARK_SPARE ? QUEUE_SPARE : QUEUE_STARTED;
}

static void add_new_copies(struct effects *effects, struct arena *arena,
                           const struct job_record *job)
{
    for (int i = job->copy_count; job->after.marks[i]; i++)
        *LIST_ADD(arena, effects->copies) = (struct new_copy){
            {job->batch_id, queue_kind_of(job->after.marks[i]), job_size_class(job->size),
             job->after.hr_class},
            task_id_of(job->id, i),
        };
}

/* A task that can still be compared with the canonical result may run on, and earn its credit. */
static void add_stop(struct effects *effects, struct arena *arena, const struct job_record *job,
                     int index)
{
    int64_t task_id = task_id_of(job->id, index);
    char mark = job->after.marks[index];
    bool withdrawn = job_new_mark(job, index) == MARK_WITHDRAWN;
    bool decided = progress_undecided(&job->before) && !progress_undecided(&job->after);

    if (withdrawn)
        *LIST_ADD(arena, effects->withdrawals) =
            (struct withdrawal){job->batch_id, queue_kind_of(job->before.marks[index]), task_id};
    if (!mark_awaits_report(mark))
        return;
    if (job_became(job, JOB_FAILED) || job_became(job, JOB_CANCELLED) || (withdrawn && !decided))
        *LIST_ADD(arena, effects->cancelled_tasks) = task_id;
    else if (decided)
        *LIST_ADD(arena, effects->unwanted_tasks) = task_id;
}

static void add_verdict(struct effects *effects, struct arena *arena, const struct app *app,
                        const struct job_record *job, int index)
{
    const struct copy_record *copy = &job->copies[index];
    struct deed deed = {copy->host_id, copy->version_id, copy->task_id};
    char mark = job_new_mark(job, index);

    if (mark == MARK_CANONICAL || mark == MARK_VALID) {
        double credit = credit_for_job(job->size.fpops);

        *LIST_ADD(arena, effects->host_grants) = (struct grant){copy->host_id, credit};
        *LIST_ADD(arena, effects->account_grants) = (struct grant){copy->account_id, credit};
        if (app->adaptive)
            *LIST_ADD(arena, effects->trust_gains) = deed;
    }
    if (mark == MARK_INVALID || mark == MARK_MISSING_OUTPUT)
        *LIST_ADD(arena, effects->false_results) = deed;
    /* An account that returned nothing has had no say, and a small project may have no other. */
    if (app->quorum > 1 && index >= job->after.first_copy && progress_undecided(&job->after) &&
        (mark == MARK_ERROR || mark == MARK_ABORTED || mark == MARK_LOST ||
         mark == MARK_MISSING_OUTPUT))
        *LIST_ADD(arena, effects->released_replicas) = (struct replica){job->id, copy->account_id};
}

static void add_released_inputs(struct effects *effects, struct arena *arena, const char *inputs)
{
    struct job_input input;

    while (job_inputs_next(&inputs, &input))
        *LIST_ADD(arena, effects->released_inputs) = arena_text(arena, input.name);
}

static struct batch_tally *tally_of(struct effects *effects, struct arena *arena, int64_t batch_id)
{
    /* Jobs come in order of id, so theirs is mostly the last. */
    for (size_t i = effects->tallies.count; i-- > 0;)
        if (effects->tallies.items[i].batch_id == batch_id)
            return &effects->tallies.items[i];

    struct batch_tally *tally = LIST_ADD(arena, effects->tallies);
    tally->batch_id = batch_id;
    return tally;
}

static void add_job(struct effects *effects, struct arena *arena, const struct app *app,
                    const struct job_record *job)
{
    add_new_copies(effects, arena, job);
    for (int i = 0; i < job->copy_count; i++) {
        add_stop(effects, arena, job, i);
        add_verdict(effects, arena, app, job, i);
    }
    /* More than one copy, too: the app's quorum may have been lowered since they were issued. */
    if (progress_undecided(&job->before) && !progress_undecided(&job->after) &&
        (app->quorum > 1 || job->copy_count > 1))
        *LIST_ADD(arena, effects->decided_jobs) = job->id;
    if (job_became(job, JOB_DONE) || job_became(job, JOB_CANCELLED))
        add_released_inputs(effects, arena, job->inputs);
    if (job->trouble || (job_awaits_delivery(job) && progress_canonical(&job->before) < 0))
        *LIST_ADD(arena, effects->reminders) =
            (struct event){job->reminder_time, EVENT_AGAIN, task_id_of(job->id, 0)};
    batch_tally_job(arena, tally_of(effects, arena, job->batch_id), job);
}

struct effects effects_of(struct arena *arena, const struct app *app, JobRecords jobs)
{
    struct effects effects = {0};

    LIST_EACH (job, jobs)
        add_job(&effects, arena, app, job);
    grants_sum(&effects.host_grants);
    grants_sum(&effects.account_grants);
    LIST_SORT(effects.tallies, compare_leading_int64);
    return effects;
}
