/* Submitters' shares, and how their batches' memory compares with what they ask for. */
#pragma once

#include "db/db.h"

/* Adds the submitter if need be. Queues its statements; follow them with db_catalog_changed. */
void db_submitter_set_share(struct db *db, const char *name, double share);

struct memory_sample {
    const char *batch, *submitter;
    int64_t results;                /* successes that reported a peak; above 0 */
    double asked_bytes, peak_bytes; /* of the one that came closest to what it asked for */
};

typedef LIST(struct memory_sample) MemorySamples;

/* From a bounded number of results of a bounded number of batches: unfinished ones first, and then
 * the newest. */
bool db_memory_samples(struct db *db, struct arena *arena, MemorySamples *samples_r,
                       GError **error);
