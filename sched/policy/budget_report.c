#include "policy/budget_report.h"

#include "policy/budget_evidence.h"
#include "policy/budget_review.h"

#include <math.h>

#define BUSY_LOAD 0.9
#define YIELDED_SHARE 0.25
#define CLEAR_ERRORS 4

static enum waiting waiting_of(const struct budget *budget, const struct evidence *evidence)
{
    if (!evidence->count)
        return WAITING_UNKNOWN;
    if (budget->load < BUSY_LOAD)
        return WAITING_BLOCKS;
    if (evidence->levels[0].load < YIELDED_SHARE * budget->load)
        return WAITING_YIELDS;
    return fabs(budget->load - round(budget->load)) <= 1 - BUSY_LOAD ? WAITING_SPINS
                                                                     : WAITING_BLOCKS;
}

int budget_reserve(const struct budget *budget)
{
    return MAX(budget->cores, (int)(budget->ncpus * budget->client.tasks));
}

static struct budget_summary summarise(const struct budget *budget, const struct evidence *evidence)
{
    struct budget_summary summary = {.waiting = waiting_of(budget, evidence), .gain = NAN};
    int in_use = budget_reserve(budget), more = 1;

    if (evidence->count < 2)
        return summary;
    while (more + 1 < evidence->count && evidence->levels[more + 1].cores <= in_use)
        more++;
    const struct level *fewer = evidence->levels;
    for (int i = 1; i < more; i++)
        if (evidence->levels[i].time < fewer->time)
            fewer = &evidence->levels[i];
    struct gain gain = evidence_gain(fewer, &evidence->levels[more], BUDGET_DOUBT);

    summary.gain = expm1(gain.mean);
    summary.error = gain.error;
    summary.cores = evidence->levels[more].cores;
    summary.samples = MIN(fewer->count, evidence->levels[more].count);
    return summary;
}

struct budget_summary budget_summarise(const struct budget *budget)
{
    struct evidence evidence;

    evidence_gather(budget, &evidence);
    return summarise(budget, &evidence);
}

/* The first few tasks show mostly the differences between their jobs. */
double budget_known_gain(const struct budget *budget, struct budget_summary summary)
{
    bool clear = summary.samples > 1 && fabs(summary.gain) > CLEAR_ERRORS * summary.error;

    return budget->settled || clear ? summary.gain : NAN;
}

double budget_in_force(const struct budget *budget)
{
    const struct budget_client *client = &budget->client;

    return client->job_ncpus > 0 && !client->overridden ? client->job_ncpus
                                                        : booking_in_force(client);
}

const char *budget_waiting_name(enum waiting waiting)
{
    static const char *const names[] = {
        [WAITING_BLOCKS] = "block", [WAITING_SPINS] = "spin", [WAITING_YIELDS] = "yield"};

    return names[waiting];
}

const char *budget_state_name(const struct budget *budget)
{
    if (budget->client.overridden)
        return "app_config.xml";
    if (!budget->sample_count)
        return "starting";
    if (!budget->settled)
        return "learning";
    return budget->trial.rechecking ? "rechecking" : "settled";
}

double budget_pin(const struct version *version, const struct budget *budget)
{
    if (version->pinned_ncpus > 0)
        return version->pinned_ncpus;
    return budget->class_pinned ? budget->class_ncpus : 0;
}

enum decider budget_decider(const struct version *version, const struct budget *budget,
                            const struct settings *settings)
{
    if (budget->client.overridden)
        return DECIDER_APP_CONFIG;
    if (budget_pin(version, budget) > 0)
        return DECIDER_PIN;
    return settings->budget.mode == BUDGET_RECORD ? DECIDER_RECORD_MODE : DECIDER_BUDGET;
}

bool budget_disagrees(double pinned_ncpus, double measured_ncpus)
{
    return floor(pinned_ncpus) != floor(measured_ncpus) ||
           fabs(pinned_ncpus - measured_ncpus) > 0.25;
}

static const char *plural(int count)
{
    return count == 1 ? "" : "s";
}

const char *budget_reason(const struct visit *visit, const struct booking *booking,
                          const struct budget *budget)
{
    struct budget_summary summary = budget_summarise(budget);

    if (budget->ncpus < budget->load)
        return budget->ncpus < booking->safe_ncpus ? "the most that the project allows"
                                                   : "as more could leave a GPU idle";
    if (budget->cores && summary.cores == budget->cores && summary.gain > 0)
        return arena_printf(visit->arena, "which makes the GPU %.0f%% faster", summary.gain * 100);
    if (budget->cores)
        return "which made such tasks faster before";
    if (budget->ncpus > budget->load)
        return "the least that the project allows";
    return summary.cores > booking_cores(booking, budget->ncpus) &&
                   summary.gain < visit->catalog->settings.budget.min_gain
               ? "as more has not made the GPU faster"
               : "to match that use";
}

void budget_tell(struct visit *visit, const struct version *version, const struct booking *booking,
                 struct budget *budget)
{
    double told = budget->told_ncpus, ncpus = budget->ncpus;
    int cores = booking_cores(booking, ncpus);

    if (!budget->sample_count)
        return;
    if (budget->client.overridden) {
        if (told >= 0)
            visit_say(visit,
                      "%s: GPU tasks use %.2f CPUs here. Your app_config.xml reserves %.2f for "
                      "each, and stays in force; without it the project would reserve %.2f.",
                      version->app->title, budget->load, budget->client.echoed_ncpus, ncpus);
        budget->told_ncpus = -1;
        return;
    }
    if (told > 0 && booking_cores(booking, told) == cores &&
        fabs(ncpus - told) < 0.05 + 0.15 * told)
        return;
    budget->told_ncpus = ncpus;
    visit_say(visit,
              "%s: GPU tasks use %.2f CPUs here. Reserving %.2f CPUs for each (%s kept free), %s.",
              version->app->title, budget->load, ncpus,
              cores ? arena_printf(visit->arena, "%d core%s", cores, plural(cores)) : "no core",
              budget_reason(visit, booking, budget));
}

static void explain_start(const struct budget *budget, GString *text)
{
    if (budget->origin == ORIGIN_SIMILAR_HOSTS || budget->origin == ORIGIN_PREVIOUS_VERSION)
        g_string_append_printf(
            text, "no task measured yet; avg_ncpus %.2f for a load of %.2f, from %s\n",
            budget->ncpus, budget->load,
            budget->origin == ORIGIN_SIMILAR_HOSTS ? "similar hosts" : "the previous version");
    else
        g_string_append(text, "no task measured yet; the budget starts from the plan class\n");
}

static void explain_samples(const struct budget *budget, GString *text)
{
    struct evidence evidence;

    evidence_gather(budget, &evidence);
    struct budget_summary summary = summarise(budget, &evidence);

    g_string_append_printf(text, "measured load %.2f CPUs, waiting style %s; avg_ncpus %.2f (%s)\n",
                           budget->load, budget_waiting_name(summary.waiting), budget->ncpus,
                           budget_state_name(budget));
    for (int i = 0; i < evidence.count; i++) {
        const struct level *level = &evidence.levels[i];

        g_string_append_printf(
            text, "with %d core%s reserved: %d task%s, load %.2f, relative run time %.2f\n",
            level->cores, plural(level->cores), level->count, plural(level->count), level->load,
            exp(level->time - evidence.levels[0].time));
    }
    if (!isnan(summary.gain))
        g_string_append_printf(text, "gain from %d core%s: %+.1f%%, give or take %.1f\n",
                               summary.cores, plural(summary.cores), summary.gain * 100,
                               summary.error * 100);
}

/* Returns whether the value is fixed, whatever is measured. */
static bool explain_orders(const struct visit *visit, const struct version *version,
                           const struct budget *budget, GString *text)
{
    double pin = budget_pin(version, budget);
    bool recording = visit->catalog->settings.budget.mode == BUDGET_RECORD;

    if (pin > 0)
        g_string_append_printf(text, "%s pins avg_ncpus at %.2f%s\n",
                               version->pinned_ncpus > 0 ? "`tender budget pin`" : "the plan class",
                               pin,
                               budget->sample_count && budget_disagrees(pin, budget->ncpus)
                                   ? ", which disagrees with the measurements"
                                   : "");
    else if (recording)
        g_string_append(text, "budget.mode is record, so the plan class's value is sent\n");
    if (version->min_ncpus > 0)
        g_string_append_printf(text, "`tender budget bound` asks for at least %.2f\n",
                               version->min_ncpus);
    if (version->max_ncpus > 0)
        g_string_append_printf(text, "`tender budget bound` allows at most %.2f\n",
                               version->max_ncpus);
    return pin > 0 || recording;
}

void budget_explain(const struct visit *visit, const struct offer *offer, GString *text)
{
    const struct budget *budget = &visit_find_version(visit, offer->version->id)->budget;
    const struct budget_trial *trial = &budget->trial;
    struct booking booking = booking_of(visit, offer->version, offer->usage.gpu, offer->usage.gpus);

    if (budget->sample_count)
        explain_samples(budget, text);
    else
        explain_start(budget, text);
    bool fixed = explain_orders(visit, offer->version, budget, text);

    if (booking_same(offer->usage.avg_ncpus, booking.safe_ncpus))
        g_string_append_printf(text, "more than %.2f for each task could leave a GPU idle\n",
                               booking.safe_ncpus);
    if (budget->client.overridden)
        g_string_append_printf(
            text, "the volunteer's app_config.xml overrides it with %.2f, so there are no trials\n",
            budget->client.echoed_ncpus);
    else if (trial->samples && !fixed)
        g_string_append_printf(text, "next %s: %d core%s reserved\n",
                               budget->settled ? "recheck" : "trial", trial->cores,
                               plural(trial->cores));
}
