#include "policy/budget_fleet.h"

#include "policy/budget_evidence.h"

#include <math.h>
#include <stdlib.h>

#define MAX_KEY_BYTES 255

struct figures {
    double load, ncpus;
};

/* "Linux" of "Linux Debian": how feeders wait depends on the kernel and the driver. */
static const char *os_family(struct visit *visit)
{
    const char *name = visit->request->host.os_name;

    return arena_copy(visit->arena, name, MIN(strcspn(name, " "), MAX_KEY_BYTES));
}

static const char *gpu_model(struct visit *visit, const struct gpu *gpu)
{
    return arena_copy(visit->arena, gpu->model, strnlen(gpu->model, MAX_KEY_BYTES));
}

static int compare_reals(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;

    return (a > b) - (a < b);
}

double budget_median(double *values, size_t count, double tie_breaker)
{
    values[count] = tie_breaker;
    qsort(values, count | 1, sizeof *values, compare_reals);
    return values[count / 2];
}

/* Whether this visit takes back the account's vote, which the database then still has. */
static bool withdraws(const struct visit *visit, const struct version *version)
{
    LIST_EACH (vote, visit->new_votes)
        if (vote->version_id == version->id && vote->load <= 0)
            return true;
    return false;
}

/* The median of one vote for each account. A stranger's lone vote is believed up to one core. */
static struct figures poll_fleet(struct visit *visit, const struct version *version,
                                 const struct gpu *gpu, double class_ncpus)
{
    BudgetVotes votes = visit->votes.read(visit->votes.context, visit->arena, version->id,
                                          gpu_model(visit, gpu), os_family(visit));
    double *loads = arena_make(visit->arena, double, votes.count + 1);
    double *ncpus = arena_make(visit->arena, double, votes.count + 1);
    size_t count = 0;
    bool own = false;

    LIST_EACH (vote, votes) {
        if (vote->load <= 0 || (vote->account_id == visit->account.id && withdraws(visit, version)))
            continue;
        loads[count] = vote->load;
        ncpus[count++] = vote->avg_ncpus;
        own = own || vote->account_id == visit->account.id;
    }
    if (!count)
        return (struct figures){0};
    double most = count == 1 && !own ? fmax(1, class_ncpus) : INFINITY;

    return (struct figures){fmin(most, budget_median(loads, count, class_ncpus)),
                            fmin(most, budget_median(ncpus, count, class_ncpus))};
}

static struct figures earlier_version(const struct visit *visit, const struct version *version)
{
    for (const struct version *old = version->previous; old; old = old->previous) {
        const struct host_version *record = visit_find_version(visit, old->id);

        if (record && record->budget.sample_count)
            return (struct figures){record->budget.load, record->budget.ncpus};
    }
    return (struct figures){0};
}

void budget_start(struct visit *visit, const struct version *version, const struct booking *booking,
                  struct budget *budget)
{
    struct figures start = earlier_version(visit, version);

    budget->origin = start.load > 0 ? ORIGIN_PREVIOUS_VERSION : ORIGIN_SIMILAR_HOSTS;
    if (start.load <= 0)
        start = poll_fleet(visit, version, booking->gpu, budget->class_ncpus);
    if (start.load <= 0 && version->previous)
        start = poll_fleet(visit, version->previous, booking->gpu, budget->class_ncpus);
    if (start.load <= 0)
        budget->origin = ORIGIN_CLASS;

    int cores = booking_cores(booking, start.ncpus);
    budget->load = start.load;
    budget->cores = cores > booking_cores(booking, start.load) ? cores : 0;
}

void budget_vote(struct visit *visit, const struct version *version, const struct gpu *gpu,
                 struct budget *budget)
{
    struct figures now = {0};

    if (budget->sample_count)
        now = (struct figures){budget->load, budget->cores ? budget->ncpus : budget->load};
    if ((now.load > 0) == (budget->voted_load > 0) &&
        !evidence_loads_differ(now.load, budget->voted_load) &&
        !evidence_loads_differ(now.ncpus, budget->voted_ncpus))
        return;
    budget->voted_load = now.load;
    budget->voted_ncpus = now.ncpus;
    *LIST_ADD(visit->arena, visit->new_votes) = (struct budget_vote){
        .version_id = version->id,
        .gpu_model = gpu_model(visit, gpu),
        .os = os_family(visit),
        .account_id = visit->account.id,
        .load = now.load,
        .avg_ncpus = now.ncpus,
    };
}
