#include "policy/plan_class.h"

#include "base/text.h"
#include "model/hardware.h"
#include "policy/plan_class_checks.h"

#include <math.h>

/* The least share of a GPU that a volunteer's preference can give a task. */
#define MIN_UTILIZATION 0.01

/* Whatever the scales, no projection is slower than this. */
#define MIN_FLOPS 1e6

static const char *preference(const struct account *account, const char *tag)
{
    if (account && *tag)
        LIST_EACH (value, account->prefs.values)
            if (g_ascii_strcasecmp(value->tag, tag) == 0)
                return value->value;
    return NULL;
}

static bool refuse(enum refusal_stage stage, const char *subject, const char *detail,
                   struct refusal *why_r)
{
    *why_r = (struct refusal){stage, REFUSAL_STATED, subject, .detail = detail};
    return false;
}

static bool check_account(const struct plan_class *plan, const struct plan_query *query,
                          struct refusal *why_r)
{
    const char *value = preference(query->account, plan->preference_tag);

    if (plan->account_id > 0 && (!query->account || (double)query->account->id != plan->account_id))
        return refuse(STAGE_PREFERENCE, "is kept for another account", NULL, why_r);
    if (*plan->preference_tag &&
        !(value ? pattern_matches(&plan->preference, value) : plan->preference_default))
        return refuse(STAGE_PREFERENCE, "is not turned on by the project preference",
                      plan->preference_tag, why_r);
    return true;
}

static double gpus_per_task(const struct plan_class *plan, const struct plan_query *query,
                            const struct usage *usage)
{
    const char *text = preference(query->account, plan->utilization_tag);
    double device_bytes = gpu_memory_bytes(usage->gpu), utilization = 0;

    if (plan->gpus < 0)
        return floor(device_bytes / usage->gpu_memory_bytes) * usage->gpu_memory_bytes /
               device_bytes;
    if (!text || !text_parse_real(text, &utilization) || utilization == 0)
        return plan->gpus;
    return plan->gpus * fmax(utilization, MIN_UTILIZATION);
}

/* Amdahl's law, with cpu_fraction of the operations on one CPU. */
static double gpu_task_flops(const struct plan_class *plan, const struct host *host,
                             const struct usage *usage)
{
    double gpu_flops = plan->gpu_flops_scale * usage->gpus * gpu_peak_flops(usage->gpu);

    return 1 / (plan->cpu_fraction / host_cpu_flops(host) +
                (1 - plan->cpu_fraction) / fmax(gpu_flops, MIN_FLOPS));
}

static bool fit_gpu(const struct plan_class *plan, const struct plan_query *query,
                    struct usage *usage, struct refusal *why_r)
{
    double memory_mb = plan->gpu_memory_mb > 0 ? plan->gpu_memory_mb : plan->min_gpu_memory_mb;

    usage->gpu_memory_bytes = ceil(memory_mb * MEGABYTE);
    if (!plan_check_gpu(plan, query, usage->gpu, why_r) ||
        !plan_needs_least(plan->gpus < 0 ? usage->gpu_memory_bytes : 0,
                          gpu_memory_bytes(usage->gpu), "GPU memory", UNIT_BYTES, why_r))
        return false;
    usage->gpus = gpus_per_task(plan, query, usage);
    usage->avg_ncpus = plan_class_start_ncpus(plan);
    usage->flops = gpu_task_flops(plan, query->host, usage);
    return plan_needs_least(usage->gpus, usage->gpu->count, "a count of GPUs", UNIT_NUMBER, why_r);
}

/* Lowers the count of threads until they fit in memory, unless it is pinned. */
static bool fit_memory(const struct plan_class *plan, const struct host *host, struct usage *usage,
                       struct refusal *why_r)
{
    double base = plan->memory_base_mb * MEGABYTE, each = plan->memory_per_cpu_mb * MEGABYTE;
    double usable = host_usable_memory(host);

    if (each > 0 && !usage->ncpus_pinned)
        usage->avg_ncpus = fmin(usage->avg_ncpus,
                                fmax(floor((usable - base) / each), fmax(1, ceil(plan->min_cpus))));
    usage->memory_bytes = base + each * ceil(usage->avg_ncpus);
    return plan_needs_least(usage->memory_bytes, usable, "usable memory", UNIT_BYTES, why_r);
}

static bool fit_cpu(const struct plan_class *plan, const struct host *host, struct arena *arena,
                    struct usage *usage, struct refusal *why_r)
{
    bool one_only = plan->virtualbox && !host_accelerates_vms(host);
    int cpus = one_only ? 1 : MIN(plan->max_threads, host_usable_cpus(host));

    usage->avg_ncpus = usage->ncpus_pinned ? plan->pinned_ncpus : cpus;
    if ((plan->opencl && !plan_check_opencl_cpu(plan, host, why_r)) ||
        !fit_memory(plan, host, usage, why_r))
        return false;

    /* A task that books less than a CPU still computes at the speed of one. */
    double threads = fmax(1, usage->avg_ncpus);

    usage->flops = threads * host_cpu_flops(host);
    if (usage->memory_bytes > 0)
        usage->cmdline =
            arena_printf(arena, "--memory_size_mb %.0f", usage->memory_bytes / MEGABYTE);
    if (plan->pass_threads)
        usage->cmdline = arena_printf(arena, "%s%s--nthreads %d", usage->cmdline,
                                      *usage->cmdline ? " " : "", (int)threads);
    return true;
}

/* gpu is NULL for the CPU. */
static bool fit_resource(const struct plan_class *plan, const struct plan_query *query,
                         const struct gpu *gpu, struct arena *arena, struct usage *usage_r,
                         struct refusal *why_r)
{
    *usage_r = (struct usage){.gpu = gpu, .ncpus_pinned = plan->pinned_ncpus > 0, .cmdline = ""};
    if (!check_account(plan, query, why_r) || !plan_check_system(plan, query->host, why_r) ||
        !(gpu ? fit_gpu(plan, query, usage_r, why_r)
              : fit_cpu(plan, query->host, arena, usage_r, why_r)))
        return false;
    usage_r->flops = fmax(usage_r->flops * plan->flops_scale, MIN_FLOPS);
    return query->random >= plan->refusal_chance ||
           refuse(STAGE_PLAN_CLASS, "is sent on only some requests, chosen at random", NULL, why_r);
}

bool plan_class_has_resource(const struct plan_class *plan, const struct host *host)
{
    LIST_EACH (gpu, host->gpus)
        if (plan_class_uses(plan, gpu))
            return true;
    return !plan_class_is_gpu(plan);
}

struct refusal plan_class_no_such_gpu(const struct plan_class *plan)
{
    static const char *const subjects[] = {
        [GPU_NVIDIA] = "an NVIDIA GPU",   [GPU_AMD] = "an AMD GPU",
        [GPU_INTEL] = "an Intel GPU",     [GPU_APPLE] = "an Apple GPU",
        [GPU_OTHER] = "a device of type",
    };
    const char *type = plan->gpu_pattern.compiled ? plan->gpu_pattern.text : plan->gpu_type;

    return (struct refusal){STAGE_RESOURCE, REFUSAL_MISSING, subjects[plan->gpu_vendor],
                            .detail = plan->gpu_vendor == GPU_OTHER ? type : NULL};
}

static bool fit_any_gpu(const struct plan_class *plan, const struct plan_query *query,
                        struct arena *arena, struct usage *usage_r, struct refusal *why_r)
{
    *usage_r = (struct usage){.cmdline = ""};
    *why_r = plan_class_no_such_gpu(plan);
    LIST_EACH (gpu, query->host->gpus)
        if (gpu->count > 0 && plan_class_uses(plan, gpu) &&
            fit_resource(plan, query, gpu, arena, usage_r, why_r))
            return true;
    return false;
}

bool plan_class_fit(const struct plan_class *plan, const struct plan_query *query,
                    struct arena *arena, struct usage *usage_r, struct refusal *why_r)
{
    struct refusal why = {0};
    bool fits = plan_class_is_gpu(plan) ? fit_any_gpu(plan, query, arena, usage_r, &why)
                                        : fit_resource(plan, query, NULL, arena, usage_r, &why);

    if (!fits)
        *why_r = why;
    return fits;
}

bool plan_class_takes_job(const struct plan_class *plan, int64_t job_id, int64_t batch_id)
{
    return range_holds(plan->job_ids, (double)job_id) &&
           range_holds(plan->batch_ids, (double)batch_id);
}
