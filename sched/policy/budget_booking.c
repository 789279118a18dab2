#include "policy/budget_booking.h"

#include <math.h>

#define FIRST_PER_JOB_CLIENT 80200
#define FIRST_QUEUED_CLIENT 80209
#define FIRST_STRICT_CLIENT 80214
#define MAX_TASKS 128
#define STEP 0.001 /* of the values that are sent */
#define SLACK 1e-9 /* for this file's own arithmetic; the client allows none */

enum uptake booking_uptake(const struct host *host)
{
    if (host->client_version < FIRST_PER_JOB_CLIENT)
        return UPTAKE_AT_ONCE;
    return host->client_version < FIRST_QUEUED_CLIENT ? UPTAKE_PER_JOB : UPTAKE_QUEUED;
}

static int tasks_at_once(const struct gpu *gpu, double gpus)
{
    double share = gpus > 0 ? gpus : 1;
    double tasks = share < 1 ? gpu->count * floor(1 / share + SLACK) : gpu->count / share;

    return (int)CLAMP(tasks, 1, MAX_TASKS);
}

/* One task's part of a total. The client adds doubles and allows no tolerance, so ten times 0.1
 * frees nothing. Unless the sum is exact, the part leans to the side that is asked for. */
static double part_of(double total, int tasks, bool at_least)
{
    double part = total / tasks;

    if (part * 8 == floor(part * 8))
        return part;
    return (at_least ? floor(part / STEP + SLACK) + 1 : ceil(part / STEP - SLACK) - 1) * STEP;
}

/* The volunteer may set one limit for when the computer is in use, and another for when not. */
static int fewest_usable_cpus(const struct host *host)
{
    struct host idle = *host;

    if (host->prefs.idle_max_ncpus_pct > 0)
        idle.prefs.max_ncpus_pct = host->prefs.idle_max_ncpus_pct;
    return MIN(host_usable_cpus(host), host_usable_cpus(&idle));
}

/* The most CPUs that this project's tasks on a GPU type may come to book. */
static double booked_by(const struct visit *visit, const struct gpu *gpu)
{
    double most = 0;

    LIST_EACH (task, visit->tasks) {
        if (!g_str_equal(task->gpu_type, gpu->type))
            continue;
        const struct host_version *record = visit_find_version(visit, task->version_id);
        const struct budget_client *client = record ? &record->budget.client : NULL;

        if (!client || task->budget_mark || booking_uptake(&visit->request->host) != UPTAKE_AT_ONCE)
            most = fmax(most, task->avg_ncpus * tasks_at_once(gpu, task->gpus));
        if (client)
            most = fmax(most, booking_in_force(client) * client->tasks);
    }
    LIST_EACH (offer, visit->reply.offers)
        if ((*offer)->usage.gpu == gpu)
            most = fmax(most, (*offer)->usage.avg_ncpus * tasks_at_once(gpu, (*offer)->usage.gpus));
    return most;
}

/* The CPUs that tasks on this GPU type may book between them, so that all GPU tasks are admitted
 * in any order. Older clients admit one CPU more than is usable. From 8.2.14 a limit is strict, and
 * one set in cc_config.xml is not visible here. Other types keep what they book, and at least an
 * equal part, since another project may be using them. */
static double room_for(const struct visit *visit, const struct gpu *gpu)
{
    const struct host *host = &visit->request->host;
    double cpus = fewest_usable_cpus(host), devices = 0;
    double room = host->client_version >= FIRST_STRICT_CLIENT ? cpus : cpus + 1, others = 0;

    LIST_EACH (other, host->gpus)
        devices += other->count;
    LIST_EACH (other, host->gpus)
        if (other != gpu && other->count > 0)
            others += fmax(booked_by(visit, other), other->count * fmin(1, room / devices));
    return fmin(cpus, room - others - (others > 0 && room == cpus ? STEP : 0));
}

struct booking booking_of(const struct visit *visit, const struct version *version,
                          const struct gpu *gpu, double gpus)
{
    const struct host *host = &visit->request->host;
    const struct client_version *echo = visit_echo(visit, version);
    struct booking booking = {
        .gpu = gpu,
        .uptake = booking_uptake(host),
        .tasks = tasks_at_once(gpu, echo && echo->gpus > 0 ? echo->gpus : gpus),
        .rounds_up =
            host->client_version >= FIRST_STRICT_CLIENT && host_usable_cpus(host) < host->cpus,
    };
    int most_tasks = MAX(booking.tasks, tasks_at_once(gpu, gpus));
    double safe = part_of(room_for(visit, gpu), most_tasks, false);

    booking.safe_ncpus = CLAMP(safe, STEP, BUDGET_MAX_NCPUS);
    booking.max_ncpus =
        fmin(booking.safe_ncpus, version->max_ncpus > 0 ? version->max_ncpus : BUDGET_MAX_NCPUS);
    booking.min_ncpus = fmin(booking.max_ncpus, fmax(version->min_ncpus, BUDGET_MIN_NCPUS));
    return booking;
}

int booking_cores(const struct booking *booking, double ncpus)
{
    double total = 0;

    for (int i = 0; i < booking->tasks; i++)
        total += ncpus;
    return (int)fmin(booking->rounds_up ? ceil(total) : floor(total), BUDGET_MAX_CORES);
}

double booking_ncpus(const struct booking *booking, double load, int cores)
{
    double ncpus = load;

    if (booking_cores(booking, load) < cores)
        ncpus = part_of(cores, booking->tasks, !booking->rounds_up);
    /* The same double as the client will read from the reply's decimals. */
    return round(CLAMP(ncpus, booking->min_ncpus, booking->max_ncpus) * 1000) / 1000;
}

int booking_reach(const struct booking *booking, double load, int cores)
{
    return booking_cores(booking, booking_ncpus(booking, load, cores));
}

int booking_unsure_results(const struct booking *booking, int held_tasks)
{
    /* One round is running, and one more may have ended and still be uploading. */
    int begun = MIN(held_tasks, 2 * booking->tasks);

    if (booking->uptake == UPTAKE_PER_JOB)
        return booking->tasks - 1;
    /* Where running tasks keep the old value, so do the neighbours of the next round. */
    return booking->uptake == UPTAKE_QUEUED && begun ? begun + booking->tasks - 1 : begun;
}

double booking_in_force(const struct budget_client *client)
{
    return client->overridden ? client->echoed_ncpus : client->sent_ncpus;
}

bool booking_same(double a, double b)
{
    return fabs(a - b) < 0.6 * STEP;
}
