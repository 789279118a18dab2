#include "policy/dispatch.h"

#include "policy/advice.h"
#include "policy/budget.h"
#include "policy/orphans.h"
#include "policy/plan_class.h"

#include <math.h>

/* After this many failures in a row a host gets retries only when there is nothing else, so that it
 * cannot use up the error limits of jobs that would run well elsewhere. */
#define FAILING_STREAK (-3)

/* One resource's search through the lanes. */
struct search {
    struct dispatch *dispatch;
    struct demand *demand;
    GHashTable *spent; /* standings and lanes with nothing more for it; NULL while there are none */
    bool avoid_retries, passed_retries;
    const struct lane *lane;
    const struct choice *choice;
    struct candidate *match;
};

static bool has_budget(const struct offer *offer)
{
    return offer->usage.gpu && offer->version->id > 0;
}

static double version_bytes(const struct version *version)
{
    double bytes = 0;

    LIST_EACH (file, version->files)
        bytes += file->bytes;
    return bytes;
}

static void make_offer(struct dispatch *dispatch, struct candidate *candidate)
{
    struct visit *visit = dispatch->visit;
    struct offer *offer = &candidate->offer;

    if (candidate->offered)
        return;
    candidate->offered = true;
    candidate->budget_room = has_budget(offer) ? budget_offer(visit, offer) : G_MAXINT;
    *LIST_ADD(visit->arena, visit->reply.offers) = offer;
    if (!visit_echo(visit, offer->version))
        dispatch->disk_bytes -= version_bytes(offer->version);
}

/* Puts a task in the reply, with this candidate's figures. */
static struct assignment *assign(struct dispatch *dispatch, struct demand *demand,
                                 struct candidate *candidate, struct task task,
                                 struct job_size size, struct job_text text)
{
    struct visit *visit = dispatch->visit;
    const struct offer *offer = &candidate->offer;
    double limit_seconds = estimate_time_limit(offer->version->app, size.fpops, candidate->speed);

    make_offer(dispatch, candidate);
    text.name = orphan_safe_job_name(visit, &task, text.name);
    task.avg_ncpus = offer->usage.avg_ncpus;
    task.gpus = offer->usage.gpus;
    task.flops = candidate->speed.flops;
    if (has_budget(offer))
        budget_mark_task(visit, offer, &task);
    candidate->budget_room--;
    candidate->sent++;
    dispatch->disk_bytes -= size.disk_bytes;
    demand_fill(demand, candidate, size.fpops);
    *LIST_ADD(visit->arena, visit->tasks) = task;

    struct assignment *assignment = LIST_ADD(visit->arena, visit->reply.assignments);
    *assignment = (struct assignment){
        .task = task,
        .offer = offer,
        .text = text,
        .fpops_estimate = size.fpops * (candidate->client_flops / candidate->speed.flops),
        .fpops_bound = ceil(limit_seconds * candidate->client_flops),
        .memory_bytes = task.memory_bytes,
        .disk_bytes = size.disk_bytes,
    };
    return assignment;
}

static bool resend(struct dispatch *dispatch, struct demand *demand, const struct lost_task *lost)
{
    struct visit *visit = dispatch->visit;
    const struct task *task = &lost->task;
    const struct app *app = catalog_app(visit->catalog, task->app_id);

    if (!app || !lost->text.name ||
        !g_str_equal(task->gpu_type, demand->gpu ? demand->gpu->type : ""))
        return false;
    LIST_EACH (candidate, demand_choice(demand, visit, app)->candidates) {
        /* The quota has been paid for this task already. */
        if (candidate_fits(candidate) && candidate->offer.version->id == task->version_id &&
            task->fpops / candidate->speed.flops <= (double)(task->deadline - visit->now)) {
            assign(dispatch, demand, candidate, *task, lost->size, lost->text);
            return true;
        }
    }
    return false;
}

static void resend_lost_tasks(struct dispatch *dispatch, const LostTasks *lost_tasks)
{
    LIST_EACH (lost, *lost_tasks) {
        bool sent = false;

        for (size_t i = 0; i < dispatch->demand_count && !sent; i++)
            sent = resend(dispatch, &dispatch->demands[i], lost);
        if (!sent)
            reports_write_off(dispatch->visit, dispatch->standings, &lost->task);
    }
}

static void count_against_quota(struct visit *visit, struct candidate *candidate)
{
    struct host_version *record = visit_version(visit, candidate->offer.version->id);

    host_version_touch(record, visit->now);
    record->sent_today = MIN(record->sent_today, G_MAXINT - 1) + 1;
    candidate->room--;
}

static void issue(const struct search *search, const struct job_brief *job, struct job_text text)
{
    struct dispatch *dispatch = search->dispatch;
    struct visit *visit = dispatch->visit;
    struct candidate *candidate = search->match;
    const struct version *version = candidate->offer.version;
    struct task task = {
        .id = job->task_id,
        .name =
            task_name_of(visit->arena, text.name, job->task_id, visit->catalog->restoration.tag),
        .host_id = visit->host.id,
        .account_id = visit->account.id,
        .app_id = version->app->id,
        .version_id = version->id,
        .batch_id = job->batch_id,
        .submitter_id = search->lane->key.submitter_id,
        .hr_class = candidate->hr_class,
        .nonce = (int64_t)ldexp(visit_random(visit), 62),
        .sent_time = visit->now,
        .deadline = visit->now + (int64_t)ceil(version->app->delay_seconds),
        .fpops = job->size.fpops,
        .memory_bytes = candidate_memory(candidate, job->size),
        .gpu_type = search->demand->gpu ? search->demand->gpu->type : "",
    };
    struct assignment *assignment =
        assign(dispatch, search->demand, candidate, task, job->size, text);

    assignment->queue_id = job->queue_id;
    assignment->first_copy = search->lane->key.kind == QUEUE_FRESH;
    assignment->task.charge =
        share_charge(&assignment->task, &visit->request->host, task.fpops / candidate->speed.flops,
                     task.memory_bytes, &visit->catalog->settings);
    standings_charge(dispatch->standings, task.submitter_id, assignment->task.charge);
    count_against_quota(visit, candidate);
    if (!visit->host.check_time || task.deadline < visit->host.check_time)
        visit->host.check_time = task.deadline;
}

static bool matches(struct search *search, struct job_size size, const struct job_brief *job)
{
    search->match = demand_match(search->demand, search->dispatch->visit, search->choice,
                                 &search->lane->key, size, job, search->dispatch->disk_bytes);
    return search->match != NULL;
}

static bool job_matches(const struct job_brief *job, void *search)
{
    return matches(search, job->size, job);
}

static bool issue_from_lane(struct search *search, struct lane *lane)
{
    struct visit *visit = search->dispatch->visit;
    const struct job_source *source = &search->dispatch->source;
    const struct app *app = catalog_app(visit->catalog, lane->key.app_id);
    struct job_brief job;
    struct job_text text;

    if (!app)
        return false;
    search->lane = lane;
    search->choice = demand_choice(search->demand, visit, app);
    if (search->choice->usable == 0) {
        advice_note_choice(search->demand, search->choice);
        return false;
    }
    if (search->avoid_retries && lane->key.kind != QUEUE_FRESH &&
        search->choice->candidates.items[0].streak <= FAILING_STREAK) {
        search->passed_retries = true;
        return false;
    }
    if (matches(search, source->smallest(lane), NULL) &&
        source->take(source->context, lane, job_matches, search, visit->arena, &job, &text)) {
        issue(search, &job, text);
        return true;
    }
    if (search->demand->sent == 0 && search->demand->idle)
        source->pass_over(source->context, lane);
    return false;
}

static bool is_spent(const struct search *search, const void *standing_or_lane)
{
    return search->spent && g_hash_table_contains(search->spent, standing_or_lane);
}

static void mark_spent(struct search *search, void *standing_or_lane)
{
    if (!search->spent)
        search->spent = g_hash_table_new(NULL, NULL);
    g_hash_table_add(search->spent, standing_or_lane);
}

/* From the submitter furthest under its share, among those with a job that suits. */
static bool issue_next(struct search *search)
{
    const GPtrArray *order = search->dispatch->standings->order;

    for (guint i = 0; i < order->len; i++) {
        struct standing *standing = order->pdata[i];

        if (is_spent(search, standing))
            continue;
        for (guint k = 0; k < standing->lanes->len; k++) {
            struct lane *lane = standing->lanes->pdata[k];

            if (is_spent(search, lane))
                continue;
            if (issue_from_lane(search, lane))
                return true;
            mark_spent(search, lane);
        }
        mark_spent(search, standing);
    }
    return false;
}

static void fill_demand(struct dispatch *dispatch, struct demand *demand, int max_tasks)
{
    struct search search = {.dispatch = dispatch, .demand = demand, .avoid_retries = true};

    while (demand_is_open(demand) && demand->sent < max_tasks &&
           demand_has_room(demand, dispatch->visit)) {
        if (issue_next(&search))
            continue;
        if (!search.avoid_retries || !search.passed_retries)
            break;
        search.avoid_retries = false;
        g_clear_pointer(&search.spent, g_hash_table_unref);
    }
    g_clear_pointer(&search.spent, g_hash_table_unref);
}

/* The limits on a reply and on a host are split between the resources that ask, so that a GPU with
 * a deep buffer cannot leave the CPU with nothing. What one leaves goes to the next. */
static void fill_demands(struct dispatch *dispatch)
{
    const struct visit *visit = dispatch->visit;
    const struct settings *settings = &visit->catalog->settings;
    int asking = 0;

    for (size_t i = 0; i < dispatch->demand_count; i++)
        asking += dispatch->demands[i].asked;
    for (size_t i = 0; i < dispatch->demand_count && asking > 0; i++) {
        struct demand *demand = &dispatch->demands[i];
        int room =
            MIN(settings->scheduler.max_tasks_per_reply - (int)visit->reply.assignments.count,
                settings->scheduler.max_tasks_per_host - (int)visit->tasks.count);

        if (demand->asked) {
            fill_demand(dispatch, demand, MAX(1, demand->sent + room / asking));
            asking--;
        }
    }
}

/* A new budget reaches the tasks that the client holds only if their version is sent again. */
static void update_versions(struct dispatch *dispatch, struct demand *demand)
{
    struct visit *visit = dispatch->visit;

    LIST_EACH (record, visit->versions) {
        const struct version *version = catalog_version(visit->catalog, (*record)->version_id);

        if (!version || !version->plan_class ||
            !plan_class_uses(version->plan_class, demand->gpu) ||
            !budget_wants_update(visit, version))
            continue;
        LIST_EACH (candidate, demand_choice(demand, visit, version->app)->candidates)
            if (candidate->offer.version == version && candidate_fits(candidate))
                make_offer(dispatch, candidate);
    }
}

struct dispatch *dispatch_work(struct visit *visit, const LostTasks *lost,
                               struct standings *standings, struct job_source source)
{
    const struct host *host = &visit->request->host;
    struct dispatch *dispatch = arena_make(visit->arena, struct dispatch, 1);

    dispatch->visit = visit;
    dispatch->standings = standings;
    dispatch->source = source;
    dispatch->disk_bytes = host_usable_disk(host);
    LIST_EACH (gpu, host->gpus)
        demand_init(&dispatch->demands[dispatch->demand_count++], visit, gpu);
    demand_init(&dispatch->demands[dispatch->demand_count++], visit, NULL);

    if (!host_is_anonymous(host))
        budget_observe(visit);
    resend_lost_tasks(dispatch, lost);
    if (advice_admit(visit, dispatch->demands, dispatch->demand_count))
        fill_demands(dispatch);
    for (size_t i = 0; i + 1 < dispatch->demand_count && !host_is_anonymous(host); i++)
        update_versions(dispatch, &dispatch->demands[i]);
    advice_give(visit, dispatch->demands, dispatch->demand_count);
    return dispatch;
}
