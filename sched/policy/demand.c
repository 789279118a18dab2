#include "policy/demand.h"

#include "model/hardware.h"
#include "policy/plan_class.h"

#include <math.h>

/* Clients print six decimals, so three tasks of a third leave a crumb that is no demand. */
#define INSTANCE_CRUMB 1e-3
/* Spare copies are for hosts that have had this many successes in a row. */
#define RELIABLE_STREAK 3
/* Of its peak speed, what a GPU may well reach. */
#define HOPED_SHARE_OF_PEAK 0.2

static void book_held_tasks(struct demand *demand, const struct visit *visit)
{
    const char *type = demand->gpu ? demand->gpu->type : "";

    LIST_EACH (task, visit->tasks) {
        const struct app *app = catalog_app(visit->catalog, task->app_id);
        const struct host_version *record = visit_find_version(visit, task->version_id);

        if (!g_str_equal(task->gpu_type, type) || task->flags & TASK_CANCELLED ||
            (app && app->non_cpu_intensive))
            continue;
        backlog_add(&demand->backlog,
                    task->fpops *
                        (record && record->samples ? record->seconds_per_fpop : 1 / task->flops),
                    demand->gpu ? task->gpus : task->avg_ncpus);
    }
}

void demand_init(struct demand *demand, const struct visit *visit, const struct gpu *gpu)
{
    const struct host *host = &visit->request->host;
    struct shortfall shortfall = gpu ? gpu->shortfall : host->cpu_shortfall;

    *demand = (struct demand){
        .gpu = gpu,
        .asked = !visit->request->no_new_work && (!gpu || gpu->count > 0) &&
                 (shortfall.seconds > 0 || shortfall.instances > 0),
        .availability = host_availability(host, gpu != NULL),
        .busy_seconds = shortfall.busy_seconds,
        .backlog.instances = resource_instances(host, gpu),
    };
    book_held_tasks(demand, visit);
    demand->idle = shortfall.instances > 0 || demand->backlog.use < demand->backlog.instances;
    if (!demand->asked)
        return;
    /* One second means "no buffer": a task for each idle instance, and at least one. */
    demand->seconds = shortfall.seconds > 1 ? shortfall.seconds : 0;
    demand->instances = fmax(shortfall.instances, 2 * INSTANCE_CRUMB);
}

bool demand_is_open(const struct demand *demand)
{
    return demand->seconds > 0 || demand->instances > INSTANCE_CRUMB;
}

struct choice *demand_choice(struct demand *demand, struct visit *visit, const struct app *app)
{
    if (!demand->choices)
        demand->choices = arena_make(visit->arena, struct choice *, visit->catalog->apps.count);
    struct choice **choice = &demand->choices[app - visit->catalog->apps.items];

    if (!*choice)
        *choice = choice_make(visit, app, demand->gpu);
    return *choice;
}

void demand_fill(struct demand *demand, const struct candidate *candidate, double fpops)
{
    double use = usage_instances(&candidate->offer.usage);
    double run_seconds = fpops / candidate->speed.flops;

    demand->sent++;
    if (candidate->offer.version->app->non_cpu_intensive)
        return;
    demand->seconds -= use * run_seconds / demand->availability;
    demand->instances -= use;
    backlog_add(&demand->backlog, run_seconds, use);
}

void demand_note_refusal(struct demand *demand, struct refusal refusal, const struct app *app,
                         const struct version *version)
{
    if (refusal.stage <= demand->refusal.stage)
        return;
    demand->refusal = refusal;
    demand->refused_app = app;
    demand->refused_version = version;
}

static bool is_under(struct demand *demand, const char *subject, double count, double limit)
{
    if (limit <= 0 || count < limit)
        return true;
    demand_note_refusal(
        demand,
        (struct refusal){STAGE_LIMIT, REFUSAL_OVER, subject, NULL, UNIT_NUMBER, limit, count}, NULL,
        NULL);
    return false;
}

bool demand_has_room(struct demand *demand, const struct visit *visit)
{
    const struct settings *settings = &visit->catalog->settings;
    double each =
        demand->gpu ? settings->scheduler.max_tasks_per_gpu : settings->scheduler.max_tasks_per_cpu;

    return is_under(demand, "its tasks in progress number", demand->backlog.tasks,
                    each * demand->backlog.instances) &&
           is_under(demand, "this computer's tasks in progress number", (double)visit->tasks.count,
                    settings->scheduler.max_tasks_per_host);
}

/* The wall time from now until a job would be finished. */
static double finish_seconds(const struct demand *demand, const struct candidate *candidate,
                             double fpops)
{
    double wait = backlog_wait(&demand->backlog, usage_instances(&candidate->offer.usage));

    if (candidate->offer.version->app->non_cpu_intensive)
        return fpops / candidate->speed.flops;
    return fmax(demand->busy_seconds, wait / demand->availability) +
           fpops / candidate->speed.flops / demand->availability;
}

double candidate_memory(const struct candidate *candidate, struct job_size size)
{
    double own = candidate->offer.usage.memory_bytes;

    return own > 0 ? own : size.memory_bytes;
}

static struct refusal stated(const char *subject)
{
    return (struct refusal){.stage = STAGE_JOB, .kind = REFUSAL_STATED, .subject = subject};
}

static struct refusal too_low(const char *subject, enum refusal_unit unit, double needed,
                              double actual)
{
    return (struct refusal){STAGE_JOB, REFUSAL_TOO_LOW, subject, NULL, unit, needed, actual};
}

/* A projection from the CPU benchmark can be a hundred times too slow for a GPU, and without a task
 * it would never be put right. So an idle GPU gets one if it might finish it in time. */
static bool deserves_first_try(const struct demand *demand, const struct candidate *candidate,
                               double fpops)
{
    const struct offer *offer = &candidate->offer;

    if (!demand->gpu || !candidate->speed.may_be_faster || candidate->streak < 0 ||
        demand->backlog.tasks > 0)
        return false;
    double flops = HOPED_SHARE_OF_PEAK * offer->usage.gpus * gpu_peak_flops(demand->gpu);

    return demand->busy_seconds + fpops / flops / demand->availability <=
           offer->version->app->delay_seconds;
}

static struct refusal check_size(const struct demand *demand, const struct host *host,
                                 const struct candidate *candidate, struct job_size size,
                                 double disk_bytes)
{
    const struct app *app = candidate->offer.version->app;
    double memory = candidate_memory(candidate, size);
    double finish = finish_seconds(demand, candidate, size.fpops);
    double bandwidth = host->download_bytes_per_second;

    if (memory > host_usable_memory(host))
        return too_low("usable memory", UNIT_BYTES, memory, host_usable_memory(host));
    if (size.disk_bytes > disk_bytes)
        return too_low("usable disk space", UNIT_BYTES, size.disk_bytes, disk_bytes);
    if (bandwidth > 0 && bandwidth < app->input.bandwidth)
        return too_low("a download speed, each second,", UNIT_BYTES, app->input.bandwidth,
                       bandwidth);
    if (finish > app->delay_seconds && !deserves_first_try(demand, candidate, size.fpops))
        return (struct refusal){
            STAGE_JOB,
            REFUSAL_OVER,
            demand->backlog.tasks > 0
                ? "would miss its deadline: after the tasks already here, a job would end in"
                : "would miss its deadline: a job would take",
            NULL,
            UNIT_SECONDS,
            app->delay_seconds,
            finish};
    return (struct refusal){0};
}

static bool has_copy(const struct visit *visit, const struct job_brief *job)
{
    for (size_t i = 0; i < JOB_BARRED_ACCOUNTS; i++)
        if (job->barred[i] && job->barred[i] == visit->account.id)
            return true;
    if (task_copy(job->task_id) == 0)
        return false;
    LIST_EACH (task, visit->tasks)
        if (task_job_id(task->id) == task_job_id(job->task_id))
            return true;
    return false;
}

static bool holds_app(const struct visit *visit, const struct app *app)
{
    LIST_EACH (task, visit->tasks)
        if (task->app_id == app->id)
            return true;
    return false;
}

static struct refusal check_lane(const struct visit *visit, const struct candidate *candidate,
                                 const struct lane_key *lane)
{
    const struct app *app = candidate->offer.version->app;

    if (lane->hr_class && lane->hr_class != candidate->hr_class)
        return stated("has jobs waiting, but they were started on another kind of computer");
    if (lane->kind == QUEUE_SPARE && candidate->streak < RELIABLE_STREAK)
        return stated("has only spare copies left, for computers with a run of successes");
    if (app->non_cpu_intensive && holds_app(visit, app))
        return stated("runs one task at a time, and this computer has one");
    return (struct refusal){0};
}

static struct refusal check_job(const struct demand *demand, const struct visit *visit,
                                const struct candidate *candidate, const struct lane_key *lane,
                                const struct job_brief *job)
{
    const struct plan_class *plan = candidate->offer.version->plan_class;

    if (has_copy(visit, job))
        return stated("has jobs waiting, but only copies of those that this account already has");
    if (plan && !plan_class_takes_job(plan, task_job_id(job->task_id), job->batch_id))
        return stated("is kept for other jobs than those waiting");
    if (lane->kind == QUEUE_SPARE &&
        finish_seconds(demand, candidate, job->size.fpops) > job->max_turnaround)
        return stated("has only spare copies left, for computers that would return them sooner");
    return (struct refusal){0};
}

struct candidate *demand_match(struct demand *demand, const struct visit *visit,
                               const struct choice *choice, const struct lane_key *lane,
                               struct job_size size, const struct job_brief *job, double disk_bytes)
{
    for (size_t i = 0; i < choice->usable; i++) {
        struct candidate *candidate = &choice->candidates.items[i];

        if (candidate->room <= 0 ||
            (candidate->superseded && lane->hr_class != candidate->offer.version->id))
            continue;
        /* The budget holds back tasks of the best version; a slower one is no substitute. */
        if (candidate->offered && candidate->budget_room <= 0)
            return NULL;
        struct refusal refusal = check_lane(visit, candidate, lane);

        if (!refusal.stage && job)
            refusal = check_job(demand, visit, candidate, lane, job);
        if (!refusal.stage)
            refusal = check_size(demand, &visit->request->host, candidate, size, disk_bytes);
        if (!refusal.stage)
            return candidate;
        demand_note_refusal(demand, refusal, choice->app, NULL);
    }
    return NULL;
}
