/* An app's input and output templates. Strings are never NULL. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

struct input_slot {
    const char *open_name;
    bool copy_file, sticky, no_delete, gzip;
    /* A constant file, the same for every job. If it has no URLs it is download/PHYSICAL_NAME.
     * Each slot without a physical name takes the job's next input. */
    const char *physical_name;
    LIST(const char *) urls;
    const char *md5;
    double bytes, gzipped_bytes;
};

/* A number is 0 where the template is silent. */
struct input_template {
    LIST(struct input_slot) slots;
    const char *command_line; /* for jobs without arguments of their own */
    double fpops, fpops_bound, memory_bytes, disk_bytes, bandwidth, delay_seconds;
    int quorum, target_results, max_errors, max_total, max_successes;
};

struct output_slot {
    const char *open_name; /* a plain file name: also its name in the results folder */
    double max_bytes;
    bool copy_file, optional, no_validate, gzip, sticky, no_delete;
};

struct output_template {
    LIST(struct output_slot) slots;
    bool report_immediately;
};

/* How many inputs each job brings. */
static inline int template_job_inputs(const struct input_template *template)
{
    int count = 0;

    LIST_EACH (slot, template->slots)
        count += !*slot->physical_name;
    return count;
}
