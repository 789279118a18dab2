#include "policy/advice.h"

#include "policy/plan_class.h"

#include <math.h>

/* Whatever the minimum interval, a host with an idle GPU waits no longer than this. */
#define IDLE_GPU_INTERVAL_SECONDS 60
/* The client counts its delay from a moment before we note the time. */
#define DELAY_MARGIN 1.01
/* How often a host is called back once the queue has had nothing for it for over a day. */
#define LONG_DROUGHT_CALL_SECONDS HOUR

/* The client knows the words "too recent", and does not take them for an empty queue. */
static const char too_recent[] = "the last request for work is too recent:";

static double min_interval(const struct visit *visit, const struct demand *demands, size_t count)
{
    double seconds = visit->catalog->settings.scheduler.min_interval_seconds;

    for (size_t i = 0; i < count; i++)
        if (demands[i].gpu && demands[i].asked && demands[i].idle && demands[i].sent == 0)
            return fmin(seconds, IDLE_GPU_INTERVAL_SECONDS);
    return seconds;
}

bool advice_admit(struct visit *visit, struct demand *demands, size_t count)
{
    double interval = min_interval(visit, demands, count);
    double since = (double)(visit->now - visit->host.work_request_time);
    bool asked = false;

    for (size_t i = 0; i < count; i++)
        asked |= demands[i].asked;
    if (!asked)
        return false;
    if (since < 0 || since >= floor(interval)) {
        visit->host.work_request_time = visit->now;
        return true;
    }
    const char *detail = arena_printf(visit->arena, "%s ago; the project asks for %s between them",
                                      text_seconds(since).text, text_seconds(interval).text);
    for (size_t i = 0; i < count; i++)
        demand_note_refusal(&demands[i],
                            (struct refusal){.stage = STAGE_LIMIT,
                                             .kind = REFUSAL_STATED,
                                             .subject = too_recent,
                                             .detail = detail},
                            NULL, NULL);
    return false;
}

void advice_note_choice(struct demand *demand, const struct choice *choice)
{
    if (choice->candidates.count == 0)
        return;
    const struct candidate *nearest = &choice->candidates.items[0];
    enum refusal_stage stage = nearest->refusal.stage;
    bool about_prefs = stage == STAGE_PREFERENCE && !nearest->offer.version->beta;

    demand_note_refusal(demand, nearest->refusal, about_prefs ? NULL : choice->app,
                        about_prefs || stage == STAGE_PLATFORM ? NULL : nearest->offer.version);
}

/* Whether some app could run on the resource, if it had jobs. */
static bool can_run_an_app(struct visit *visit, struct demand *demand)
{
    LIST_EACH (app, visit->catalog->apps)
        if (demand_choice(demand, visit, app)->usable > 0)
            return true;
    return false;
}

static void note_stated(struct demand *demand, enum refusal_stage stage, const char *text)
{
    demand_note_refusal(demand,
                        (struct refusal){.stage = stage, .kind = REFUSAL_STATED, .subject = text},
                        NULL, NULL);
}

/* For when no waiting job was refused: either none is waiting, or none could be run anyway.
 * no_use says that the project has no version for any of the host's resources. */
static void find_reason(struct visit *visit, struct demand *demand, bool no_use)
{
    VersionList for_other_gpus = no_use ? choice_lacking_gpu(visit) : (VersionList){0};

    if (can_run_an_app(visit, demand)) {
        note_stated(demand, STAGE_QUEUE, "no jobs are ready for it just now");
        return;
    }
    LIST_EACH (app, visit->catalog->apps)
        advice_note_choice(demand, demand_choice(demand, visit, app));
    LIST_EACH (version, for_other_gpus)
        demand_note_refusal(demand, plan_class_no_such_gpu((*version)->plan_class), (*version)->app,
                            NULL);
    note_stated(demand, STAGE_NO_VERSION,
                host_is_anonymous(&visit->request->host)
                    ? "your app_info.xml lists none of this project's apps for it"
                    : "this project has no app version for it");
}

static const char *reason_text(struct arena *arena, const struct demand *demand)
{
    const char *who = demand->refused_version ? version_label(arena, demand->refused_version)
                      : demand->refused_app   ? demand->refused_app->name
                                              : "";

    return arena_printf(arena, "No tasks for the %s: %s%s%s.", resource_name(arena, demand->gpu),
                        who, *who ? " " : "", refusal_text(arena, &demand->refusal));
}

static bool went_without(const struct demand *demand)
{
    return demand->asked && demand->sent == 0;
}

static void tell_reason(struct visit *visit, const struct demand *demand)
{
    const char *reason = reason_text(visit->arena, demand);

    LIST_ADD(visit->arena, visit->reply.messages)->text = reason;
    *LIST_ADD(visit->arena, visit->reply.refusals) = (struct no_work){
        demand->gpu ? demand->gpu->type : "", reason, demand->refusal.subject == too_recent};
}

static void tell_reasons(struct visit *visit, const struct demand *demands, size_t count)
{
    __typeof__(visit->reply.messages) others = visit->reply.messages;

    visit->reply.messages.count = 0;
    for (enum refusal_stage stage = STAGE_LIMIT; stage > STAGE_NONE; stage--)
        for (size_t i = 0; i < count; i++)
            if (went_without(&demands[i]) && demands[i].refusal.stage == stage)
                tell_reason(visit, &demands[i]);
    LIST_EACH (message, others)
        *LIST_ADD(visit->arena, visit->reply.messages) = *message;
}

static bool had_work_lately(const struct visit *visit)
{
    LIST_EACH (record, visit->versions)
        if ((*record)->day >= visit->now / DAY - 1)
            return true;
    return visit->now - visit->host.create_time < DAY;
}

/* A resource that got nothing is backed off for up to a day, and only next_rpc_delay cuts that
 * short. The jitter keeps the hosts of an emptied queue from coming back all at once. */
static double call_back_seconds(struct visit *visit, struct demand *demand)
{
    double soon = visit->catalog->settings.scheduler.empty_queue_seconds;

    if (demand->refusal.stage < STAGE_QUEUE && !can_run_an_app(visit, demand))
        soon = DAY;
    else if (!had_work_lately(visit) || (demand->refusal.stage > STAGE_QUEUE && !demand->idle))
        soon = fmax(soon, LONG_DROUGHT_CALL_SECONDS);
    return ceil(soon * (1 - visit_random(visit) / 4));
}

void advice_give(struct visit *visit, struct demand *demands, size_t count)
{
    struct reply *reply = &visit->reply;
    bool anonymous = host_is_anonymous(&visit->request->host);
    double call_back = reply->next_rpc_delay > 0 ? reply->next_rpc_delay : INFINITY;

    for (size_t i = 0; i < count && !anonymous; i++)
        if (!choice_exists(visit->catalog, demands[i].gpu))
            *LIST_ADD(visit->arena, reply->resources_without_apps) =
                demands[i].gpu ? demands[i].gpu->type : "CPU";
    for (size_t i = 0; i < count; i++) {
        struct demand *demand = &demands[i];

        if (!went_without(demand))
            continue;
        if (demand->refusal.stage == STAGE_NONE)
            find_reason(visit, demand, reply->resources_without_apps.count == count);
        call_back = fmin(call_back, call_back_seconds(visit, demand));
    }
    reply->request_delay = min_interval(visit, demands, count) * DELAY_MARGIN;
    if (isfinite(call_back)) {
        reply->next_rpc_delay = fmax(call_back, reply->request_delay);
        tell_reasons(visit, demands, count);
    }
}
