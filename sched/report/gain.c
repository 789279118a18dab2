#include "report/gain.h"

#include "policy/budget_report.h"

#include <math.h>

/* A reserve is kept where its gain measured high, which chance may have helped. So one standard
 * error is taken off. */
static double credited_gain(const struct budget *budget, struct budget_summary summary)
{
    double gain = budget_known_gain(budget, summary);

    if (isnan(gain) || budget_reserve(budget) < summary.cores)
        return 0;
    return fmax(0, expm1(log1p(gain) - summary.error));
}

static void add_run(struct gain_estimate *estimate, const struct budget *budget, bool in_charge,
                    const struct budget_run *run)
{
    const struct budget_client *client = &budget->client;
    struct budget_summary summary = budget_summarise(budget);
    double gpu_seconds =
        run->seconds * (client->echoed_gpus > 0 ? client->echoed_gpus : client->sent_gpus);

    estimate->gpu_seconds += gpu_seconds;
    if (!in_charge)
        return;
    if ((int)(run->avg_ncpus * client->tasks) >= summary.cores)
        estimate->gained_seconds += gpu_seconds * credited_gain(budget, summary);
    if (run->avg_ncpus * client->tasks >= 1)
        estimate->cpu_seconds += run->seconds * fmax(0, run->avg_ncpus - budget->load);
}

struct gain_estimate gain_estimate(const struct version *version, const struct settings *settings,
                                   HostBudgets hosts, BudgetRuns runs)
{
    struct gain_estimate estimate = {0};
    size_t next = 0;

    LIST_EACH (host, hosts) {
        bool in_charge = budget_decider(version, &host->budget, settings) == DECIDER_BUDGET;

        for (; next < runs.count && runs.items[next].host_id == host->host_id; next++)
            add_run(&estimate, &host->budget, in_charge, &runs.items[next]);
    }
    return estimate;
}
