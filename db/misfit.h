/* Finds ready jobs that need more memory or disk than any known host offers.
 *
 * It reads a bounded sample from the head of each queue. Jobs in a queue are of nearly one size,
 * and those that no host takes gather at its head. */
#pragma once

#include "db/db.h"
#include "model/job.h"

struct misfit {
    int64_t batch_id;
    const char *job;
    struct job_size size;
};

struct misfits {
    LIST(struct misfit) examples;              /* at most one for each batch */
    double most_memory_bytes, most_disk_bytes; /* that any host offers */
};

/* For one batch, or for all that are unfinished if batch_id is 0. Finds none while no host is
 * known. */
bool db_misfits(struct db *db, struct arena *arena, int64_t batch_id, struct misfits *misfits_r,
                GError **error);
