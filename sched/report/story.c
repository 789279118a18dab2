#include "report/story.h"

#include "policy/budget_evidence.h"
#include "policy/budget_report.h"
#include "policy/budget_review.h"

#include <math.h>

#define SURE_ERRORS 2 /* by which a gain must pass the setting before a GPU is called starved */
#define SAME_NCPUS 0.005

/* Booked values are given to four digits: 0.997 frees no core, and must not read as 1.00. */

struct teller {
    struct arena *arena;
    const struct visit *visit;
    const struct settings *settings;
    const struct version *version;
    const struct budget *budget;
    struct booking booking;
    struct evidence evidence;
    enum decider decider;
    bool in_trial;
    struct story story;
};

#define SAY(teller, ...) arena_printf((teller)->arena, __VA_ARGS__)

const char *story_cores(struct arena *arena, int cores)
{
    return cores ? arena_printf(arena, "%d core%s", cores, cores > 1 ? "s" : "") : "no core";
}

static void answer(struct teller *teller, enum story_tone tone, const char *text,
                   const char *grounds)
{
    teller->story.tone = tone;
    teller->story.answer = text;
    teller->story.grounds = grounds;
}

/* The cores in force, beside the fastest level above or below them. */
struct comparison {
    const char *other; /* its cores in words; NULL if there is nothing to compare */
    double percent;    /* by which tasks are faster with the more cores of the two */
    bool matters, sure;
};

static struct comparison compare(const struct teller *teller, bool above)
{
    const struct evidence *evidence = &teller->evidence;
    const struct level *here = evidence_level(evidence, teller->story.cores), *other = NULL;

    for (const struct level *level = evidence->levels;
         here && level < evidence->levels + evidence->count; level++)
        if ((above ? level > here : level < here) && (!other || level->time < other->time))
            other = level;
    if (!other)
        return (struct comparison){0};
    struct gain gain = evidence_gain(MIN(here, other), MAX(here, other), BUDGET_DOUBT);
    double margin = gain.mean - log1p(teller->settings->budget.min_gain);

    return (struct comparison){
        story_cores(teller->arena, other->cores), 100 * expm1(gain.mean), margin > 0,
        margin > SURE_ERRORS * gain.error && MIN(here->count, other->count) > 1};
}

/* Returns whether there is reason to think that it is starved. */
static bool tell_if_starved(struct teller *teller, struct comparison more)
{
    const struct budget *budget = teller->budget;
    const char *now = story_cores(teller->arena, teller->story.cores);
    bool wants_more = budget_reserve(budget) > teller->story.cores;

    if (teller->in_trial && wants_more)
        answer(teller, TONE_DOUBT, "Perhaps, for a few tasks.",
               SAY(teller, "They run with %s kept free, to find out whether that is enough.", now));
    else if (more.sure)
        answer(teller, TONE_BAD, "Yes.",
               SAY(teller, "Tasks ran %.0f%% faster with %s kept free than with %s free, as now.",
                   more.percent, more.other, now));
    else if (wants_more || (int)(budget->load * teller->booking.tasks) > teller->story.cores)
        answer(
            teller, TONE_DOUBT, "Possibly.",
            SAY(teller, "Each task uses %.2f CPUs, and BOINC keeps %s free.", budget->load, now));
    return teller->story.answer != NULL;
}

static void tell_answer(struct teller *teller)
{
    const struct budget *budget = teller->budget;
    struct comparison more = compare(teller, true), fewer = compare(teller, false);
    const char *now = story_cores(teller->arena, teller->story.cores);
    bool learning = teller->decider == DECIDER_BUDGET && !budget->settled;
    bool covered = teller->story.cores >= budget->load * teller->booking.tasks;

    if (!budget->sample_count)
        answer(teller, TONE_OPEN, "Not measured yet.",
               SAY(teller, "That takes a few tasks that succeed and run for at least %s each.",
                   text_seconds(teller->settings->budget.min_task_seconds).text));
    else if (tell_if_starved(teller, more))
        return;
    else if ((covered || more.other) && (fewer.sure || (fewer.matters && budget->settled)))
        answer(teller, TONE_GOOD, learning ? "It seems not." : "No.",
               SAY(teller, "With %s kept free, as now, tasks run %.0f%% faster than with %s free.",
                   now, fewer.percent, fewer.other));
    else if (learning)
        answer(teller, TONE_OPEN, "Too early to say.",
               "Tasks differ in length, so it takes several with and without a free core to tell.");
    else if (more.other && budget->settled)
        answer(teller, TONE_GOOD, "No.",
               SAY(teller, "Keeping %s free was tried, and made tasks %s.", more.other,
                   more.matters        ? "no faster than chance could explain"
                   : more.percent >= 1 ? SAY(teller, "only %.0f%% faster", more.percent)
                                       : "no faster"));
    else if (covered)
        answer(
            teller, TONE_GOOD, "There is no sign of it.",
            SAY(teller, "Each task uses %.2f CPUs, and BOINC keeps %s free.", budget->load, now));
    else
        answer(teller, TONE_OPEN, "Not known.",
               SAY(teller,
                   "Each task uses %.2f CPUs. A starved task uses little too, so only a trial with "
                   "more cores free would tell, and none can be run at present.",
                   budget->load));
}

static const char *tell_meaning(const struct teller *teller)
{
    int tasks = teller->booking.tasks, cores = teller->story.cores;

    return SAY(
        teller,
        "A GPU task needs some CPU time to feed it, and this is what BOINC books for each. It is "
        "no limit on what a task may use. BOINC %s. Here %s, so %s.",
        teller->booking.rounds_up ? "rounds the total up, and runs that many CPU tasks fewer"
                                  : "runs one CPU task fewer for each whole CPU that is booked",
        tasks > 1 ? SAY(teller, "%d tasks at once book %.4g", tasks, tasks * teller->story.ncpus)
                  : "one task runs at a time",
        cores ? SAY(teller, "it keeps %s free for the GPU", story_cores(teller->arena, cores))
              : "no core is kept free, and the GPU's tasks share the cores with CPU tasks");
}

static const char *tell_fixed(const struct teller *teller)
{
    const struct budget *budget = teller->budget;
    const char *who =
        teller->decider == DECIDER_APP_CONFIG
            ? SAY(teller,
                  "Your app_config.xml books %.4g for each task, and stays in force until you "
                  "remove the setting.",
                  teller->story.ncpus)
        : teller->decider == DECIDER_PIN
            ? SAY(teller, "The project's admins have pinned the figure at %.4g for everyone.",
                  budget_pin(teller->version, budget))
            : SAY(teller,
                  "The project only records its measurements for now, and books %.4g on all "
                  "computers.",
                  budget->class_ncpus);

    if (!budget->sample_count)
        return who;
    return SAY(teller,
               "%s Tasks are still measured, but no trials are run. The measurements alone would "
               "give %.4g.",
               who, budget->ncpus);
}

static const char *tell_start(const struct teller *teller)
{
    enum budget_origin origin = (enum budget_origin)teller->budget->origin;

    return SAY(teller, "Until it has measured this computer, the project books %.4g, %s.",
               teller->budget->ncpus,
               origin == ORIGIN_SIMILAR_HOSTS      ? "which suits other computers like it"
               : origin == ORIGIN_PREVIOUS_VERSION ? "which suited the app's previous version"
                                                   : "its starting figure for this version");
}

/* "" unless a limit kept the value from being rounded up to whole cores. */
static const char *tell_limit(const struct teller *teller)
{
    const struct booking *booking = &teller->booking;
    const struct budget *budget = teller->budget;

    if (booking->max_ncpus >= ceil(budget->load))
        return "";
    return booking->max_ncpus < booking->safe_ncpus
               ? SAY(teller, " Its admins allow at most %.4g.", booking->max_ncpus)
               : SAY(teller, " With over %.4g, BOINC might not start a task on every GPU.",
                     booking->safe_ncpus);
}

static const char *tell_measured(const struct teller *teller)
{
    const struct budget *budget = teller->budget;
    const char *choice = SAY(
        teller, "Each task uses %.2f CPUs here. The project books %.4g, %s.%s", budget->load,
        budget->ncpus, budget_reason(teller->visit, &teller->booking, budget), tell_limit(teller));

    if (teller->in_trial)
        return SAY(teller,
                   "%s Just now a short trial books %.4g instead, to time tasks with %s kept free. "
                   "It ends by itself.",
                   choice, teller->story.ncpus, story_cores(teller->arena, teller->story.cores));
    if (!budget->settled)
        return SAY(teller, "%s It is still learning, so the figure may change.", choice);
    return SAY(teller, "%s It goes on measuring, and adapts if things change.", choice);
}

/* What the host's next tasks will book, outside any trial. */
static double coming_ncpus(const struct teller *teller)
{
    double fixed = teller->decider == DECIDER_PIN ? budget_pin(teller->version, teller->budget)
                                                  : teller->budget->class_ncpus;

    return teller->decider == DECIDER_BUDGET ? teller->budget->ncpus
                                             : fmin(fixed, teller->booking.safe_ncpus);
}

static const char *tell_decision(const struct teller *teller)
{
    const char *text = teller->decider != DECIDER_BUDGET ? tell_fixed(teller)
                       : teller->budget->sample_count    ? tell_measured(teller)
                                                         : tell_start(teller);

    if (teller->decider == DECIDER_APP_CONFIG || teller->in_trial ||
        fabs(coming_ncpus(teller) - teller->story.ncpus) < SAME_NCPUS)
        return text;
    return SAY(teller, "%s This computer still has %.4g, until it is next sent such tasks.", text,
               teller->story.ncpus);
}

struct story story_of(const struct visit *visit, const struct version *version,
                      const struct gpu *gpu, const struct budget *budget)
{
    const struct settings *settings = &visit->catalog->settings;
    struct teller teller = {.arena = visit->arena,
                            .visit = visit,
                            .settings = settings,
                            .version = version,
                            .budget = budget,
                            .booking = booking_of(visit, version, gpu, budget->client.sent_gpus),
                            .decider = budget_decider(version, budget, settings)};
    struct story *story = &teller.story;

    evidence_gather(budget, &teller.evidence);
    story->ncpus = budget_in_force(budget);
    story->cores = booking_cores(&teller.booking, story->ncpus);
    teller.in_trial = teller.decider == DECIDER_BUDGET && budget->trial.samples &&
                      story->cores == budget->trial.cores &&
                      (!budget->settled || budget->trial.rechecking);
    tell_answer(&teller);
    story->meaning = tell_meaning(&teller);
    story->decision = tell_decision(&teller);
    return *story;
}
