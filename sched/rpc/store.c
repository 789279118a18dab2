#include "rpc/store.h"

#include "base/clock.h"
#include "base/hash.h"
#include "proto/request.h"

#include <math.h>

/* A real one is a few KB. A larger one is not kept, as it could fail its whole round. */
#define MAX_PROFILE_BYTES (1 << 20)

/* Covers what decides which jobs a host gets, roughly where that drifts, and changes once a week
 * (each host on a day of its own) to catch the rest. */
static int64_t profile_hash(const struct visit *visit)
{
    const struct host *host = &visit->request->host;
    uint64_t hash = hash_text(hash_text(HASH_START, host->cpid), host->domain_name);

    hash = hash_text(hash_text(hash, host->os_version), host->virtualbox_version);
    hash = hash_number(hash_text(hash, host->docker_version), host->client_version);
    hash = hash_number(hash_number(hash, host_usable_cpus(host)), host->cpu_flops);
    hash = hash_number(hash, host_usable_memory(host));
    hash = hash_number(hash, floor(log2(host_usable_disk(host) + 1)));
    hash = hash_number(hash, floor((double)(visit->now - visit->host.create_time) / (7 * DAY)));
    if (host_is_anonymous(host))
        hash = hash_number(hash, (double)visit->request->versions.count);
    LIST_EACH (platform, host->platforms)
        hash = hash_text(hash, *platform);
    LIST_EACH (gpu, host->gpus) {
        hash = hash_number(hash_number(hash_text(hash, gpu->model), gpu->count), gpu->have_opencl);
        hash = hash_number(hash_number(hash, gpu->nvidia.driver_version), gpu->nvidia.cuda_version);
    }
    return hash_id(hash);
}

void visits_store(struct db *db, const Visits *visits)
{
    db_host_profiles_store(db);
    LIST_EACH (each, *visits) {
        struct visit *visit = *each;
        int64_t hash = profile_hash(visit);

        if (hash != visit->host.profile_hash) {
            g_autoptr(GString) profile = g_string_new(NULL);

            request_write_profile(visit->request, profile);
            if (profile->len <= MAX_PROFILE_BYTES)
                db_host_profile_item(db, visit, (struct span){profile->str, profile->len});
            visit->host.profile_hash = hash;
        }
    }
    db_visits_store(db, visits, clock_now());
}
