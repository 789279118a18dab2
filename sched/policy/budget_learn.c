/* The half of the loop that takes things in: echoes, results, and results that prove invalid. */
#include "policy/budget_learn.h"

#include "policy/budget.h"
#include "policy/budget_evidence.h"
#include "policy/budget_fleet.h"
#include "policy/budget_review.h"

#include <math.h>

#define PLANNED_PART 0.85   /* of the share for rechecks; the rest is for those that run long */
#define EFFORT_OF_FAILURE 8 /* a trial whose tasks fail, or are too short, soon ends */

/* An echo that differs from what was sent is the volunteer's doing, unless it is the value from
 * before, for the first time: then the reply may have been lost. Returns whether the value in
 * force changed at some unknown moment since the last request. */
static bool hear_echo(struct budget_client *client, const struct client_version *echo,
                      enum uptake uptake)
{
    bool as_sent = booking_same(echo->avg_ncpus, client->sent_ncpus);
    bool as_before = booking_same(echo->avg_ncpus, client->echoed_ncpus);
    bool was_overridden = client->overridden;

    /* Figures sent with a job would also undo the volunteer's share of a GPU. */
    if (uptake == UPTAKE_PER_JOB && echo->gpus > 0 && !booking_same(echo->gpus, client->sent_gpus))
        as_sent = false;
    client->echoed_ncpus = fmin(echo->avg_ncpus, BUDGET_MAX_CORES);
    client->echoed_gpus = echo->gpus;
    if (was_overridden && as_before && uptake != UPTAKE_PER_JOB)
        return false;
    client->missed_update =
        !as_sent && as_before && !client->missed_update && uptake != UPTAKE_PER_JOB;
    client->overridden = !as_sent && !client->missed_update;
    if (client->missed_update)
        client->sent_ncpus = client->echoed_ncpus;
    return !as_before && (client->overridden || was_overridden);
}

static void observe_echo(struct visit *visit, const struct version *version,
                         struct host_version *record)
{
    struct budget_client *client = &record->budget.client, before = *client;
    const struct client_version *echo = visit_echo(visit, version);

    if (!echo || echo->avg_ncpus <= 0 || client->sent_ncpus <= 0)
        return;
    /* With no echo before it, an override came with the version and held from its first task. */
    if (hear_echo(client, echo, booking_uptake(&visit->request->host)) && before.echoed_ncpus > 0) {
        client->unsure_results = 0;
        LIST_EACH (result, visit->results)
            client->unsure_results += result->task.version_id == version->id;
        client->unsure_results += MIN((int)visit->tasks.count, 2 * client->tasks);
    }
    if (!booking_same(before.echoed_ncpus, client->echoed_ncpus) ||
        !booking_same(before.echoed_gpus, client->echoed_gpus) ||
        before.overridden != client->overridden || before.missed_update != client->missed_update)
        record->changed = true;
}

/* The cores under which the task ran, or -1 if that is not certain. */
static int cores_of_task(struct budget *budget, const struct booking *booking,
                         const struct task *task)
{
    struct budget_client *client = &budget->client;
    bool per_job = booking->uptake == UPTAKE_PER_JOB;
    bool as_sent = client->sent_ncpus <= 0 || task->budget_mark || (per_job && !client->overridden);
    int cores = booking_cores(booking, as_sent ? task->avg_ncpus : booking_in_force(client));

    /* Jobs with their own figures run side by side where one value gives way to the next. */
    if (per_job && cores != client->last_cores && budget->task_seconds > 0) {
        if (!client->unsure_results)
            evidence_remove_newest(budget, client->last_cores, booking->tasks - 1);
        client->unsure_results = MAX(client->unsure_results, booking->tasks - 1);
    }
    client->last_cores = cores;
    if (!client->unsure_results)
        return cores;
    client->unsure_results--;
    return -1;
}

/* Rechecks pay for the whole of every task that they touch, out of a share of all the others. */
static void account_for(struct budget *budget, const struct settings *settings, bool usual,
                        bool good, double seconds)
{
    struct budget_trial *trial = &budget->trial;

    if (budget->settled && usual)
        trial->credit_seconds += PLANNED_PART * settings->budget.recheck_share * seconds;
    else if (budget->settled && !budget->client.overridden)
        trial->credit_seconds -= seconds;
    if (!usual && !good)
        trial->rechecking = false;
    if (!usual && !budget->settled)
        trial->effort += good ? 1.0 / budget->client.tasks : EFFORT_OF_FAILURE;
}

static void take_sample(struct budget *budget, struct budget_sample sample, int current)
{
    if (budget->trial.strain)
        budget->trial.strain--;
    if (budget->trial.rechecking && sample.cores != current) {
        struct evidence evidence;

        budget->trial.rechecking = false;
        evidence_gather(budget, &evidence);
        if (evidence_surprises(&evidence, current, sample)) {
            evidence_remove_level(budget, sample.cores);
            budget_relearn(budget);
        }
    }
    evidence_add(budget, sample);
    /* On a settled host, only tasks that slow down with no reserve can call for another choice. */
    if (sample.cores == current &&
        evidence_cut_at_break(budget, sample.cores, !budget->settled || !budget->cores,
                              !budget->settled))
        budget_relearn(budget);
}

static void observe_result(struct visit *visit, struct budget *budget,
                           const struct booking *booking, const struct result *result, int current)
{
    const struct settings *settings = &visit->catalog->settings;
    double seconds = result->report->elapsed_seconds;
    int cores = cores_of_task(budget, booking, &result->task);
    bool good = result->outcome == OUTCOME_SUCCESS && seconds >= settings->budget.min_task_seconds;
    bool in_trial = budget->trial.samples && budget->client.last_cores == budget->trial.cores;

    account_for(budget, settings, !in_trial && (cores >= 0 || !budget->settled), good, seconds);
    if (!good)
        return;
    budget->task_seconds += (seconds - budget->task_seconds) / (budget->task_seconds > 0 ? 8 : 1);
    if (cores < 0)
        return;
    double load = fmin(result->report->cpu_seconds / seconds, MAX(visit->request->host.cpus, 1));

    take_sample(
        budget,
        evidence_sample(result->task.id, cores, seconds / fmax(result->task.fpops, 1), load),
        current);
}

/* Samples taken with another number of tasks at once say nothing about this one. */
static void fit_booking(struct budget *budget, const struct booking *booking)
{
    int was = budget->client.tasks;

    budget->client.tasks = booking->tasks;
    if (!was || was == booking->tasks)
        return;
    budget->cores = (int)fmin(ceil((double)budget->cores * booking->tasks / was), BUDGET_MAX_CORES);
    budget->sample_count = 0;
    budget->trial = (struct budget_trial){.strain = budget->trial.strain};
    budget->settled = false;
}

void budget_conclude(struct visit *visit, const struct version *version,
                     const struct booking *booking, struct budget *budget)
{
    fit_booking(budget, booking);
    if (budget->sample_count)
        budget_review(budget, booking, visit->catalog->settings.budget.min_gain);
    else
        budget->trial.samples = 0;
    if (budget->sample_count || budget->load <= 0)
        budget_vote(visit, version, booking->gpu, budget);
    budget->stale = false;
}

static bool ran(const struct result *result, int64_t version_id)
{
    return result->task.version_id == version_id && *result->task.gpu_type && result->report &&
           result->report->elapsed_seconds > 0;
}

static void observe_results(struct visit *visit, const struct version *version,
                            struct host_version *record)
{
    struct budget *budget = &record->budget;
    const struct result *first = visit->results.items, *end = first + visit->results.count;

    while (first < end && !ran(first, version->id))
        first++;
    const struct gpu *gpu =
        first < end ? host_find_gpu(&visit->request->host, first->task.gpu_type) : NULL;
    if (!gpu)
        return;
    struct booking booking = booking_of(visit, version, gpu, first->task.gpus);

    fit_booking(budget, &booking);
    int current = booking_reach(&booking, budget->load, budget->cores);
    double time_before = budget->settled ? evidence_time(budget, current) : NAN;

    for (const struct result *result = first; result < end; result++)
        if (ran(result, version->id))
            observe_result(visit, budget, &booking, result, current);
    if (budget->settled)
        evidence_follow_drift(budget, current, time_before);
    budget_conclude(visit, version, &booking, budget);
    record->changed = true;
}

void budget_observe(struct visit *visit)
{
    LIST_EACH (result, visit->results)
        if (ran(result, result->task.version_id))
            visit_version(visit, result->task.version_id);
    LIST_EACH (record, visit->versions) {
        const struct version *version = catalog_version(visit->catalog, (*record)->version_id);

        if (!version)
            continue;
        observe_echo(visit, version, *record);
        if (visit->results.count)
            observe_results(visit, version, *record);
    }
}

bool budget_forget(struct budget *budget, int64_t task_id)
{
    struct evidence evidence;

    if (!evidence_remove_task(budget, task_id))
        return false;
    evidence_gather(budget, &evidence);
    budget->load = evidence_load(&evidence);
    if (!evidence_level(&evidence, budget->cores) || evidence.levels[0].cores == budget->cores)
        budget->cores = 0;
    if (!budget->cores)
        budget->ncpus = budget->load;
    if (!budget->sample_count)
        budget->origin = ORIGIN_NONE;
    budget->settled = budget->trial.rechecking = false;
    budget->stale = true;
    return true;
}
