#include "model/host.h"

#include "base/text.h"

#include <math.h>

/* Below this a host would be refused every job for good, and could never show that it is back. */
#define MIN_AVAILABILITY 0.02

static double share_of(double percent)
{
    return percent > 0 && percent < 100 ? percent / 100 : 1;
}

int host_usable_cpus(const struct host *host)
{
    double percent = host->prefs.max_ncpus_pct;
    int cpus = percent > 0 && percent < 100 ? (int)(host->cpus * percent / 100) : host->cpus;

    if (host->prefs.max_cpus > 0)
        cpus = MIN(cpus, host->prefs.max_cpus);
    return MAX(cpus, 1);
}

double host_usable_memory(const struct host *host)
{
    if (host->memory_bytes <= 0)
        return INFINITY;
    return host->memory_bytes *
           fmax(share_of(host->prefs.ram_busy_pct), share_of(host->prefs.ram_idle_pct));
}

double host_usable_disk(const struct host *host)
{
    const struct host_prefs *prefs = &host->prefs;

    if (host->disk_total_bytes <= 0)
        return INFINITY;
    double allowed = host->disk_total_bytes * share_of(prefs->disk_max_pct);
    if (prefs->disk_max_gb > 0)
        allowed = fmin(allowed, prefs->disk_max_gb * GIGABYTE);
    return fmax(0, fmin(allowed - host->disk_used_bytes,
                        host->disk_free_bytes - prefs->disk_min_free_gb * GIGABYTE));
}

static double known_fraction(double fraction)
{
    return fraction > 0 && fraction <= 1 ? fraction : 1;
}

double host_availability(const struct host *host, bool gpu)
{
    double active = gpu ? host->gpu_active_fraction : host->active_fraction;

    return fmax(MIN_AVAILABILITY, known_fraction(host->on_fraction) * known_fraction(active));
}

bool host_is_anonymous(const struct host *host)
{
    return host->platforms.count > 0 && g_str_equal(host->platforms.items[0], "anonymous");
}

const struct gpu *host_find_gpu(const struct host *host, const char *type)
{
    if (g_str_equal(type, "CUDA"))
        type = "NVIDIA";
    LIST_EACH (gpu, host->gpus)
        if (g_str_equal(gpu->type, type))
            return gpu;
    return NULL;
}
