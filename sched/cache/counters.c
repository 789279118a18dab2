#include "cache/counters.h"

#include "base/descriptor.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

const int64_t latency_bounds_us[LATENCY_BUCKETS] = {1000,  2500,   5000,   10000,   25000,
                                                    50000, 100000, 250000, 1000000, 5000000};

const char *request_outcome_name(enum request_outcome outcome)
{
    static const char *const names[REQUEST_OUTCOMES] = {
        [REQUEST_WORK] = "work",       [REQUEST_NO_WORK] = "no_work",
        [REQUEST_CONTACT] = "contact", [REQUEST_DENIED] = "denied",
        [REQUEST_BAD] = "bad",         [REQUEST_POSTPONED] = "postponed",
    };

    return names[outcome];
}

/* The zeroes are written over the old file, so a scheduler can start again on a full disk. */
struct counters *counters_create(const char *path, GError **error)
{
    static const struct counters zeroes;
    g_auto(Descriptor) file = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    void *memory = MAP_FAILED;

    if (file >= 0 && write(file, &zeroes, sizeof zeroes) == sizeof zeroes)
        memory = mmap(NULL, sizeof zeroes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory != MAP_FAILED)
        return memory;
    fail_errno(error, "cannot make %s", path);
    return NULL;
}

bool counters_read(const char *path, struct counters *counters_r, GError **error)
{
    g_auto(Descriptor) file = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);

    return (file >= 0 && read(file, counters_r, sizeof *counters_r) == sizeof *counters_r) ||
           fail_errno(error, "cannot read %s", path);
}

void counters_note_request(struct counters *counters, enum request_outcome outcome,
                           int64_t latency_us)
{
    size_t bucket = 0;

    while (bucket < LATENCY_BUCKETS && latency_us > latency_bounds_us[bucket])
        bucket++;
    counter_add(&counters->requests[outcome], 1);
    counter_add(&counters->latency_sum_us, (size_t)latency_us);
    if (bucket < LATENCY_BUCKETS)
        counter_add(&counters->latencies[bucket], 1);
}
