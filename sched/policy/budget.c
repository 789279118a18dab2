#include "policy/budget.h"

#include <limits.h>
#include <math.h>

#define MIN_NCPUS 0.01

static void learn(struct visit *visit, const struct result *result)
{
    const struct host *host = &visit->request->host;
    const struct gpu *gpu = host_find_gpu(host, result->task.gpu_type);
    const struct report *report = result->report;

    if (!gpu || result->outcome != OUTCOME_SUCCESS || !report || report->elapsed_seconds <= 0 ||
        report->elapsed_seconds < visit->catalog->settings.budget.min_task_seconds)
        return;
    struct host_version *record = visit_version(visit, result->task.version_id);
    double load =
        CLAMP(report->cpu_seconds / report->elapsed_seconds, MIN_NCPUS, MAX(host->cpus, 1));

    record->budget.load = record->budget.load > 0 ? (record->budget.load + load) / 2 : load;
    record->changed = true;
    *LIST_ADD(visit->arena, visit->new_votes) =
        (struct budget_vote){record->version_id, gpu->model,          host->os_name,
                             visit->account.id,  record->budget.load, record->budget.load};
}

void budget_observe(struct visit *visit)
{
    LIST_EACH (result, visit->results)
        learn(visit, result);
}

static double starting_ncpus(struct visit *visit, const struct offer *offer)
{
    BudgetVotes votes = visit->votes.read(visit->votes.context, visit->arena, offer->version->id,
                                          offer->usage.gpu->model, visit->request->host.os_name);
    double sum = 0;

    LIST_EACH (vote, votes)
        sum += vote->load;
    return votes.count ? sum / (double)votes.count : offer->usage.avg_ncpus;
}

int budget_offer(struct visit *visit, struct offer *offer)
{
    const struct version *version = offer->version;
    const struct host_version *record = visit_find_version(visit, version->id);
    struct usage *usage = &offer->usage;

    if (version->pinned_ncpus > 0)
        usage->avg_ncpus = version->pinned_ncpus;
    if (version->pinned_ncpus > 0 || usage->ncpus_pinned ||
        visit->catalog->settings.budget.mode == BUDGET_RECORD)
        return INT_MAX;
    double ncpus =
        record && record->budget.load > 0 ? record->budget.load : starting_ncpus(visit, offer);

    usage->avg_ncpus =
        CLAMP(ncpus, version->min_ncpus, version->max_ncpus > 0 ? version->max_ncpus : INFINITY);
    return INT_MAX;
}

void budget_mark_task(struct visit *visit G_GNUC_UNUSED, const struct offer *offer G_GNUC_UNUSED,
                      struct task *task)
{
    task->budget_mark = 0;
}

bool budget_wants_update(const struct visit *visit G_GNUC_UNUSED,
                         const struct version *version G_GNUC_UNUSED)
{
    return false;
}

bool budget_forget(struct budget *budget, int64_t task_id G_GNUC_UNUSED)
{
    bool knew = budget->load > 0;

    budget->load = 0;
    return knew;
}

void budget_explain(const struct budget *budget, GString *text)
{
    g_string_append_printf(text, "measured load: %.2f CPUs\n", budget->load);
}
