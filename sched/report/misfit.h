/* Finds ready jobs that the scheduler would send to no host, even if every host were idle. It puts
 * a sample of the jobs to a sample of the hosts, with the scheduler's own checks. */
#pragma once

#include "report/inquiry.h"

struct misfit {
    int64_t batch_id;
    const char *text; /* to follow "batch NAME" */
};

typedef LIST(struct misfit) Misfits;

/* At most one for each batch: of this one, or of all that are unfinished if batch_id is 0. Finds
 * none while no host is known. */
bool misfits_find(const struct inquiry *inquiry, int64_t batch_id, Misfits *misfits_r,
                  GError **error);
