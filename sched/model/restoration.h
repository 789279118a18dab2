/* What a project that was restored from a backup knows about that. Zeroed, it never was.
 *
 * Between the backup and its loss the original issued tasks and took uploads of which the restored
 * project has no record. Hosts still hold those tasks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct restoration {
    /* Ends the name of each task issued since: a hyphen and random hex digits, drawn anew by each
     * restore. It has no underscore, so a task's last one still follows its job's name. */
    char tag[17];
    int64_t time;
    /* Jobs from this id on were submitted after a restore, perhaps under the name of a lost job. */
    int64_t first_job_id;
};

/* Whether a task was out during the restore, so that its uploads may have gone to the original. */
static inline bool restoration_interrupted(const struct restoration *restoration, int64_t sent_time,
                                           int64_t end_time)
{
    return *restoration->tag && sent_time <= restoration->time && restoration->time <= end_time;
}
