/* Fills each resource's shortfall with tasks. */
#pragma once

#include "policy/demand.h"
#include "policy/reports.h"

struct dispatch {
    struct visit *visit;
    struct standings *standings;
    struct job_source source;
    struct demand demands[HOST_MAX_GPU_TYPES + 1]; /* the GPUs, and then the CPU */
    size_t demand_count;
    double disk_bytes; /* room left for new jobs */
};

/* Sends the lost tasks again or writes them off, claims new jobs, and completes the reply with its
 * delays and with the reason for each resource that got nothing. The result is in the visit's
 * arena, and records what was considered. */
struct dispatch *dispatch_work(struct visit *visit, const LostTasks *lost,
                               struct standings *standings, struct job_source source);
