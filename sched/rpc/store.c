#include "rpc/store.h"

#include "base/clock.h"
#include "base/hash.h"
#include "proto/request.h"

#include <math.h>

/* Covers what decides which jobs a host gets, roughly where that drifts, and changes once a week
 * (each host on a day of its own) to catch the rest. */
static int64_t profile_hash(const struct visit *visit)
{
    const struct host *host = &visit->request->host;
    double figures[] = {
        host->client_version,
        host_usable_cpus(host),
        host_usable_memory(host),
        floor(log2(host_usable_disk(host) + 1)),
        host->cpu_flops,
        host_is_anonymous(host) ? (double)visit->request->versions.count : 0,
        floor((double)(visit->now - visit->host.create_time) / (7 * DAY)),
    };
    uint64_t hash = hash_bytes(HASH_START, figures, sizeof figures);

    hash = hash_text(hash_text(hash_text(hash, host->cpid), host->domain_name), host->os_version);
    hash = hash_text(hash_text(hash, host->virtualbox_version), host->docker_version);
    LIST_EACH (platform, host->platforms)
        hash = hash_text(hash, *platform);
    LIST_EACH (gpu, host->gpus) {
        int counts[] = {gpu->count, gpu->nvidia.driver_version, gpu->nvidia.cuda_version,
                        gpu->have_opencl};

        hash = hash_text(hash_bytes(hash, counts, sizeof counts), gpu->model);
    }
    return hash_id(hash);
}

void visits_store(struct db *db, const Visits *visits)
{
    LIST_EACH (each, *visits) {
        struct visit *visit = *each;
        int64_t hash = profile_hash(visit);

        if (hash != visit->host.profile_hash) {
            g_autoptr(GString) profile = g_string_new(NULL);

            request_write_profile(visit->request, profile);
            db_host_store_profile(db, visit, (struct span){profile->str, profile->len});
            visit->host.profile_hash = hash;
        }
    }
    db_visits_store(db, visits, clock_now());
}
