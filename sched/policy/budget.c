/* The half of the loop that acts: which value to send now, and how to get it to the client. */
#include "policy/budget.h"

#include "policy/budget_fleet.h"
#include "policy/budget_learn.h"
#include "policy/budget_report.h"

#include <math.h>

#define ASK_FLEET_EVERY 16 /* requests, for a host that still has nothing of its own */
#define MIN_CALL_BACK_SECONDS 60
#define RECHECK_MARGIN 1.1
#define ODD_OFFSET 0.001

/* One version on the visiting host. */
struct subject {
    const struct visit *visit;
    const struct version *version;
    const struct budget *budget;
    struct booking booking;
    int held;          /* tasks */
    int held_in_trial; /* of those, sent with the value of the next trial */
};

struct choice {
    double ncpus;
    bool adjustable; /* not pinned, and not in the mode that only records */
    bool trial;
};

static struct subject subject_of(const struct visit *visit, const struct version *version,
                                 const struct budget *budget, struct booking booking)
{
    struct subject subject = {visit, version, budget, booking, 0, 0};
    bool count_trial = booking.uptake == UPTAKE_PER_JOB && budget->trial.samples;

    LIST_EACH (task, visit->tasks) {
        if (task->version_id != version->id)
            continue;
        subject.held++;
        subject.held_in_trial +=
            count_trial && booking_cores(&booking, task->avg_ncpus) == budget->trial.cores;
    }
    return subject;
}

/* The tasks that the next trial touches, with those that run across its two ends. */
static int trial_tasks(const struct subject *subject)
{
    const struct booking *booking = &subject->booking;

    int ends = 2 * booking_unsure_results(booking, subject->held);

    /* Tasks that run side by side end out of order, which blurs the ends of a run of jobs. */
    return subject->budget->trial.samples + (booking->uptake == UPTAKE_PER_JOB ? 2 * ends : ends);
}

static bool trial_is_due(const struct subject *subject)
{
    const struct budget *budget = subject->budget;
    const struct budget_trial *trial = &budget->trial;

    if (!trial->samples || budget->client.overridden || budget->stale ||
        booking_reach(&subject->booking, budget->load, trial->cores) != trial->cores)
        return false;
    if (subject->held_in_trial && !trial->tasks_to_send)
        return false;
    if (!budget->settled || trial->rechecking)
        return true;
    return trial->credit_seconds >=
           RECHECK_MARGIN * trial_tasks(subject) * budget->task_seconds * trial->slowdown;
}

static struct choice choose(const struct subject *subject)
{
    const struct budget *budget = subject->budget;
    const struct booking *booking = &subject->booking;
    double fixed = budget_pin(subject->version, budget);

    if (fixed <= 0 && subject->visit->catalog->settings.budget.mode == BUDGET_RECORD)
        fixed = budget->class_ncpus;
    if (fixed > 0)
        return (struct choice){.ncpus = fmin(fixed, booking->safe_ncpus)};
    if (budget->load <= 0)
        return (struct choice){booking_ncpus(booking, budget->class_ncpus, 0), true, false};

    bool trial = trial_is_due(subject);
    return (struct choice){
        booking_ncpus(booking, budget->load, trial ? budget->trial.cores : budget->cores), true,
        trial};
}

/* A value that applies to the whole queue lasts until the next request, which may be a day off. */
static void call_back_after_trial(struct visit *visit, const struct subject *subject)
{
    const struct budget *budget = subject->budget;
    double rounds = ceil((double)(budget->trial.samples + budget->client.unsure_results) /
                         subject->booking.tasks);
    double delay = fmax(
        (rounds + 0.25) * budget->task_seconds * budget->trial.slowdown,
        fmax(MIN_CALL_BACK_SECONDS, 2 * visit->catalog->settings.scheduler.min_interval_seconds));

    /* With no result to show, its GPU may be suspended for the day. */
    if (!visit->results.count &&
        booking_same(budget->client.echoed_ncpus, budget->client.sent_ncpus))
        delay = fmax(delay, HOUR);
    delay = fmin(delay, DAY);
    if (visit->reply.next_rpc_delay <= 0 || delay < visit->reply.next_rpc_delay)
        visit->reply.next_rpc_delay = ceil(delay);
}

/* Returns the most tasks to send. */
static int run_trial(struct visit *visit, const struct subject *subject, struct budget *budget)
{
    const struct booking *booking = &subject->booking;

    budget->trial.rechecking = budget->settled;
    if (booking->uptake == UPTAKE_PER_JOB) {
        if (!budget->trial.tasks_to_send)
            budget->trial.tasks_to_send = trial_tasks(subject);
        return MAX(budget->trial.tasks_to_send, booking->tasks - subject->held);
    }
    call_back_after_trial(visit, subject);
    /* A client that holds little comes back sooner, which matters if its tasks may be starved. */
    return budget->trial.cores < budget->cores ? MAX(budget->trial.samples, 2 * booking->tasks)
                                               : INT_MAX;
}

/* A client that never updates its copy shows an override only as a difference from the first value.
 * So that is not one that a volunteer would choose too, such as 1 or 0.5. */
static double first_value(const struct booking *booking, double ncpus)
{
    double odd = ncpus + ODD_OFFSET;

    return booking_same(ncpus, round(ncpus * 20) / 20) && odd <= booking->max_ncpus ? odd : ncpus;
}

/* Notes what the client's copy will hold after this reply, and sets per_job. */
static void deliver(const struct subject *subject, struct budget_client *client,
                    struct offer *offer)
{
    const struct booking *booking = &subject->booking;
    const struct client_version *echo = visit_echo(subject->visit, subject->version);
    const struct usage *usage = &offer->usage;

    if (echo && client->sent_ncpus <= 0) {
        client->sent_ncpus = client->echoed_ncpus = fmin(echo->avg_ncpus, BUDGET_MAX_CORES);
        client->sent_gpus = echo->gpus;
    }
    if (booking->uptake == UPTAKE_PER_JOB) {
        /* They would defeat an app_config.xml, and none can be noticed before the first echo. */
        offer->per_job = client->sent_ncpus > 0 && !client->overridden;
        if (echo)
            return;
    } else if (!client->overridden && booking_cores(booking, usage->avg_ncpus) !=
                                          booking_cores(booking, client->sent_ncpus)) {
        client->unsure_results = booking_unsure_results(booking, subject->held);
    }
    client->sent_ncpus = usage->avg_ncpus;
    client->sent_gpus = usage->gpus;
}

/* Brings the budget up to date with what may have changed since the last result. */
static void prepare(struct visit *visit, const struct offer *offer, const struct booking *booking,
                    struct budget *budget)
{
    budget->class_ncpus = offer->usage.avg_ncpus;
    budget->class_pinned = offer->usage.ncpus_pinned;
    if (budget->stale || budget->client.tasks != booking->tasks)
        budget_conclude(visit, offer->version, booking, budget);
    if (!budget->sample_count && budget_pin(offer->version, budget) <= 0 &&
        (budget->origin == ORIGIN_NONE ||
         (budget->load <= 0 && visit->request->rpc_seqno % ASK_FLEET_EVERY == 0)))
        budget_start(visit, offer->version, booking, budget);
    budget->ncpus = booking_ncpus(booking, budget->load > 0 ? budget->load : budget->class_ncpus,
                                  budget->cores);
}

int budget_offer(struct visit *visit, struct offer *offer)
{
    struct host_version *record = visit_version(visit, offer->version->id);
    struct budget *budget = &record->budget;
    struct booking booking = booking_of(visit, offer->version, offer->usage.gpu, offer->usage.gpus);

    prepare(visit, offer, &booking, budget);
    struct subject subject = subject_of(visit, offer->version, budget, booking);
    struct choice choice = choose(&subject);

    offer->usage.avg_ncpus = choice.ncpus;
    if (booking.uptake == UPTAKE_PER_JOB && budget->client.sent_ncpus <= 0 && choice.adjustable &&
        !visit_echo(visit, offer->version))
        offer->usage.avg_ncpus = first_value(&booking, choice.ncpus);
    deliver(&subject, &budget->client, offer);
    budget->client.job_ncpus = offer->per_job ? offer->usage.avg_ncpus : 0;
    record->changed = true;
    if (choice.trial)
        return run_trial(visit, &subject, budget);
    if (choice.adjustable)
        budget_tell(visit, offer->version, &booking, budget);
    return INT_MAX;
}

/* The mark is 1 if the job carried its own figures. */
void budget_mark_task(struct visit *visit, const struct offer *offer, struct task *task)
{
    struct host_version *record = visit_find_version(visit, offer->version->id);

    task->budget_mark = offer->per_job;
    if (record && record->budget.trial.tasks_to_send)
        record->budget.trial.tasks_to_send--;
}

bool budget_wants_update(const struct visit *visit, const struct version *version)
{
    const struct host_version *record = visit_find_version(visit, version->id);
    const struct task *held = NULL;

    if (!record || record->budget.client.sent_ncpus <= 0 || record->budget.client.overridden ||
        booking_uptake(&visit->request->host) == UPTAKE_PER_JOB)
        return false;
    LIST_EACH (task, visit->tasks)
        if (task->version_id == version->id)
            held = task;
    const struct gpu *gpu = held ? host_find_gpu(&visit->request->host, held->gpu_type) : NULL;
    if (!gpu)
        return false;

    const struct budget *budget = &record->budget;
    struct subject subject =
        subject_of(visit, version, budget, booking_of(visit, version, gpu, held->gpus));
    struct choice choice = choose(&subject);

    /* Each reply of a trial renews the call back, which the client would otherwise forget. */
    return choice.trial || budget->stale || !booking_same(choice.ncpus, budget->client.sent_ncpus);
}
