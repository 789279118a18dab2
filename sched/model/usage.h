/* What one task of an app version takes on one host. */
#pragma once

#include "model/host.h"

struct usage {
    const struct gpu *gpu; /* NULL for the CPU */
    double gpus;           /* below 1 if tasks share a device */
    double gpu_memory_bytes;
    /* For a CPU version, its threads. For a GPU version a plan class gives its starting value,
     * and the CPU budget replaces that unless the class pins it. */
    double avg_ncpus;
    bool ncpus_pinned;
    double flops;        /* above 0: projected by the plan class, then replaced by measurement */
    double memory_bytes; /* if above 0, in place of the job's own figure */
    const char *cmdline;
};
