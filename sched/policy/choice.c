#include "policy/choice.h"

#include "base/hash.h"
#include "model/hardware.h"
#include "policy/budget_booking.h"
#include "policy/plan_class.h"

#include <math.h>

/* Between equals, the platform that the host names first wins. */
#define LATER_PLATFORM_MERIT 0.99
/* The chance that a request tries a version that is just as fast. A slower one is tried less. */
#define RETRIAL_CHANCE 0.1
#define MIN_RETRIAL_CHANCE 0.01
/* The daily quota halves with each so many failures in a row. */
#define FAILURES_TO_HALVE_QUOTA 10.0
#define MAX_CLIENT_FLOPS 1e18

int resource_instances(const struct host *host, const struct gpu *gpu)
{
    return gpu ? MAX(gpu->count, 1) : host_usable_cpus(host);
}

double usage_instances(const struct usage *usage)
{
    return usage->gpu ? usage->gpus : usage->avg_ncpus;
}

const char *resource_name(struct arena *arena, const struct gpu *gpu)
{
    static const char *const vendors[] = {
        [GPU_NVIDIA] = "NVIDIA GPU",
        [GPU_AMD] = "AMD GPU",
        [GPU_INTEL] = "Intel GPU",
        [GPU_APPLE] = "Apple GPU",
    };

    if (!gpu)
        return "CPU";
    return gpu->vendor == GPU_OTHER ? arena_printf(arena, "%.80s", gpu->type)
                                    : vendors[gpu->vendor];
}

/* A version whose class is gone is put with the CPU's, so that someone is told of it. */
static bool version_uses(const struct version *version, const struct gpu *gpu)
{
    return version->plan_class ? plan_class_uses(version->plan_class, gpu) : !gpu;
}

bool choice_exists(const struct catalog *catalog, const struct gpu *gpu)
{
    LIST_EACH (app, catalog->apps)
        LIST_EACH (version, app->current)
            if (version_uses(*version, gpu))
                return true;
    return false;
}

bool choice_turned_off(const struct visit *visit, const struct gpu *gpu)
{
    const struct project_prefs *prefs = &visit->account.prefs;

    return gpu ? prefs->no_gpu[gpu_true_vendor(gpu)] : prefs->no_cpu;
}

VersionList choice_lacking_gpu(const struct visit *visit)
{
    const struct host *host = &visit->request->host;
    VersionList versions = {0};

    LIST_EACH (app, visit->catalog->apps)
        LIST_EACH (version, app->current)
            if ((*version)->plan_class && !plan_class_has_resource((*version)->plan_class, host))
                *LIST_ADD(visit->arena, versions) = *version;
    return versions;
}

static bool refuse(struct candidate *candidate, enum refusal_stage stage, const char *subject,
                   const char *detail)
{
    candidate->refusal = (struct refusal){
        .stage = stage, .kind = REFUSAL_STATED, .subject = subject, .detail = detail};
    return false;
}

static bool check_preferences(const struct visit *visit, const struct gpu *gpu,
                              struct candidate *candidate)
{
    const struct project_prefs *prefs = &visit->account.prefs;
    const struct version *version = candidate->offer.version;

    if (choice_turned_off(visit, gpu))
        return refuse(candidate, STAGE_PREFERENCE, "your project preferences turn off the",
                      resource_name(visit->arena, gpu));
    if (!prefs_want_app(prefs, version->app->name))
        return refuse(candidate, STAGE_PREFERENCE, "your project preferences leave out the app",
                      version->app->name);
    if (version->beta && !prefs->allow_beta)
        return refuse(candidate, STAGE_PREFERENCE,
                      "is a beta version, and your project preferences do not allow those", NULL);
    return true;
}

static bool check_platform(const struct host *host, struct candidate *candidate)
{
    candidate->merit = 1;
    LIST_EACH (platform, host->platforms) {
        if (g_str_equal(*platform, candidate->offer.version->platform))
            return true;
        candidate->merit *= LATER_PLATFORM_MERIT;
    }
    return refuse(candidate, STAGE_PLATFORM, "has no version for this computer's platform,",
                  host->platforms.count ? host->platforms.items[0] : "which it did not name");
}

static bool check_plan_class(struct visit *visit, const struct gpu *gpu,
                             struct candidate *candidate)
{
    const struct version *version = candidate->offer.version;
    struct plan_query query = {&visit->request->host, &visit->account, version->platform,
                               visit_random(visit)};

    if (!version->plan_class)
        return refuse(candidate, STAGE_PLAN_CLASS,
                      "has a plan class that the project does not define:", version->class_name);
    if (!plan_class_fit(version->plan_class, &query, visit->arena, &candidate->offer.usage,
                        &candidate->refusal))
        return false;
    candidate->refusal.stage = STAGE_NONE;
    return candidate->offer.usage.gpu == gpu ||
           refuse(candidate, STAGE_RESOURCE, "runs on another device of this computer", NULL);
}

static void check_quota(const struct visit *visit, const struct host_version *record,
                        struct candidate *candidate)
{
    int quota = visit->catalog->settings.scheduler.daily_quota;
    double instances = resource_instances(&visit->request->host, candidate->offer.usage.gpu);
    double cut = candidate->streak < 0 ? exp2(candidate->streak / FAILURES_TO_HALVE_QUOTA) : 1;
    double allowed = quota > 0 ? fmax(1, ceil(fmin(quota * instances, G_MAXINT) * cut)) : G_MAXINT;
    int sent = record && record->day == visit->now / DAY ? record->sent_today : 0;

    candidate->room = (int)allowed - sent;
    if (candidate->room <= 0)
        candidate->refusal = (struct refusal){
            .stage = STAGE_LIMIT,
            .kind = REFUSAL_OVER,
            .subject = cut < 1
                           ? "has used its daily quota, which failed tasks have lowered: sent today"
                           : "has used its daily quota: sent today",
            .limit = allowed,
            .actual = sent,
        };
}

int64_t hr_class_of(const struct host *host, const struct offer *offer)
{
    const struct version *version = offer->version;
    uint64_t hash = hash_text(HASH_START, version->platform);

    switch (version->app->homogeneity) {
    case HOMOGENEITY_NONE:
        return 0;
    case HOMOGENEITY_OS:
        break;
    case HOMOGENEITY_CPU:
        hash = hash_text(hash, offer->usage.gpu ? offer->usage.gpu->type : host->cpu_vendor);
        break;
    case HOMOGENEITY_VERSION:
        return version->id;
    }
    return hash_id(hash);
}

/* Clients 8.2.0 to 8.2.8 keep a version's first speed for good. A GPU job carries its own, unless
 * that would defeat an app_config.xml, and may lose it when the client restarts. */
static void allow_for_frozen_speed(const struct visit *visit, const struct host_version *record,
                                   struct candidate *candidate)
{
    const struct client_version *echo = visit_echo(visit, candidate->offer.version);

    if (!echo || echo->flops < 1)
        return;
    double frozen_flops = fmin(echo->flops, MAX_CLIENT_FLOPS);

    if (candidate->offer.usage.gpu && !(record && record->budget.client.overridden))
        candidate->speed.fallback_flops = frozen_flops;
    else
        candidate->client_flops = frozen_flops;
}

/* For a version that fits the host, and whose usage is filled in. */
static void weigh(const struct visit *visit, struct candidate *candidate)
{
    struct usage *usage = &candidate->offer.usage;
    const struct host_version *record = visit_find_version(visit, candidate->offer.version->id);

    candidate->speed = estimate_speed(visit, candidate->offer.version, usage->flops);
    candidate->client_flops = candidate->speed.flops;
    if (candidate->offer.version->id < 0)
        candidate->client_flops = usage->flops;
    else if (booking_uptake(&visit->request->host) == UPTAKE_PER_JOB)
        allow_for_frozen_speed(visit, record, candidate);
    usage->flops = candidate->speed.flops;
    candidate->streak = record ? record->streak : 0;
    candidate->hr_class = hr_class_of(&visit->request->host, &candidate->offer);
    candidate->merit *=
        usage->flops / (usage->gpu ? usage->gpus : 1) * exp2(MIN(candidate->streak, 0));
    check_quota(visit, record, candidate);
}

static struct candidate *add_version(struct visit *visit, struct choice *choice,
                                     const struct version *version)
{
    struct candidate *candidate = LIST_ADD(visit->arena, choice->candidates);

    candidate->offer.version = version;
    if (check_platform(&visit->request->host, candidate) &&
        check_preferences(visit, choice->gpu, candidate) &&
        check_plan_class(visit, choice->gpu, candidate))
        weigh(visit, candidate);
    return candidate;
}

/* A line's beta comes just before its release, which it replaces for those who can have it. */
static void add_project_versions(struct visit *visit, struct choice *choice)
{
    const struct version *sendable = NULL;

    LIST_EACH (current, choice->app->current) {
        const struct version *version = *current;

        if (!version_uses(version, choice->gpu))
            continue;
        struct candidate *candidate = add_version(visit, choice, version);

        candidate->superseded = sendable && versions_share_line(sendable, version);
        sendable = candidate_fits(candidate) ? version : NULL;
        if (choice->app->homogeneity != HOMOGENEITY_VERSION || version->beta)
            continue;
        for (const struct version *older = version->previous; older; older = older->previous)
            if (!older->deprecated)
                add_version(visit, choice, older)->superseded = true;
    }
}

static const struct version *own_version(struct arena *arena, const struct app *app,
                                         const struct client_version *own)
{
    struct version *version = arena_make(arena, struct version, 1);
    uint64_t hash = hash_text(hash_text(HASH_START, app->name), own->platform);

    hash = hash_text(hash_text(hash, own->plan_class), arena_printf(arena, "%d", own->number));
    *version = (struct version){.id = -hash_id(hash),
                                .app = app,
                                .number = own->number,
                                .platform = own->platform,
                                .class_name = own->plan_class,
                                .api_version = "",
                                .file_prefix = ""};
    return version;
}

static void add_own_versions(struct visit *visit, struct choice *choice)
{
    const struct host *host = &visit->request->host;

    LIST_EACH (own, visit->request->versions) {
        bool on_gpu = *own->gpu_type && own->gpus > 0;

        if (!g_str_equal(own->app_name, choice->app->name) || on_gpu != (choice->gpu != NULL) ||
            (on_gpu && host_find_gpu(host, own->gpu_type) != choice->gpu))
            continue;
        struct candidate *candidate = LIST_ADD(visit->arena, choice->candidates);

        candidate->merit = 1;
        candidate->offer.version = own_version(visit->arena, choice->app, own);
        candidate->offer.usage = (struct usage){
            .gpu = choice->gpu,
            .gpus = on_gpu ? own->gpus : 0,
            .avg_ncpus = own->avg_ncpus > 0 ? own->avg_ncpus : 1,
            .flops = own->flops >= 1 ? fmin(own->flops, MAX_CLIENT_FLOPS) : host_cpu_flops(host),
            .cmdline = "",
        };
        if (check_preferences(visit, choice->gpu, candidate))
            weigh(visit, candidate);
    }
}

/* A projection is not compared with a measurement, unless the measured version is failing. */
static int best_first(const void *left, const void *right, void *data G_GNUC_UNUSED)
{
    const struct candidate *a = left, *b = right;
    bool a_proven = a->speed.measured && a->streak >= -1,
         b_proven = b->speed.measured && b->streak >= -1;

    if (a->refusal.stage != STAGE_NONE && b->refusal.stage != STAGE_NONE)
        return (int)b->refusal.stage - (int)a->refusal.stage;
    if (a->refusal.stage != b->refusal.stage)
        return a->refusal.stage == STAGE_NONE ? -1 : 1;
    if (a->superseded != b->superseded)
        return a->superseded ? 1 : -1;
    if (a->on_trial != b->on_trial)
        return a->on_trial ? -1 : 1;
    if (a_proven != b_proven)
        return a_proven ? -1 : 1;
    return (a->merit < b->merit) - (a->merit > b->merit);
}

static void sort_candidates(struct choice *choice)
{
    if (choice->candidates.count > 1)
        g_qsort_with_data(choice->candidates.items, (int)choice->candidates.count,
                          sizeof *choice->candidates.items, best_first, NULL);
}

static bool holds_version(const struct visit *visit, const struct version *version)
{
    LIST_EACH (task, visit->tasks)
        if (task->version_id == version->id)
            return true;
    return false;
}

static bool deserves_trial(struct visit *visit, const struct candidate *other,
                           const struct candidate *best)
{
    double chance = fmax(MIN_RETRIAL_CHANCE, RETRIAL_CHANCE * fmin(1, other->merit / best->merit));

    if (!other->speed.measured && other->streak >= 0)
        chance = 1;
    return visit_random(visit) < chance && !holds_version(visit, other->offer.version);
}

static void plan_trial(struct visit *visit, struct choice *choice)
{
    struct candidate *candidates = choice->candidates.items;

    for (size_t i = 1; i < choice->usable && candidates[0].speed.measured; i++) {
        if (!candidates[i].superseded && deserves_trial(visit, &candidates[i], &candidates[0])) {
            candidates[i].on_trial = true;
            candidates[i].room = 1;
            sort_candidates(choice);
            return;
        }
    }
}

struct choice *choice_make(struct visit *visit, const struct app *app, const struct gpu *gpu)
{
    struct choice *choice = arena_make(visit->arena, struct choice, 1);

    choice->app = app;
    choice->gpu = gpu;
    if (host_is_anonymous(&visit->request->host))
        add_own_versions(visit, choice);
    else
        add_project_versions(visit, choice);
    LIST_EACH (candidate, choice->candidates)
        choice->usable += candidate->refusal.stage == STAGE_NONE;
    sort_candidates(choice);
    plan_trial(visit, choice);
    return choice;
}
