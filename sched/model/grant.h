/* Credit for a host or an account, and how it enters their average. */
#pragma once

#include "base/arena.h"
#include "base/text.h"

#define CREDIT_HALF_LIFE_SECONDS (7.0 * DAY)

/* What a grant of 1 adds to the average. Steady grants then give an average of one day's. */
#define CREDIT_AVERAGE_GAIN (G_LN2 * DAY / CREDIT_HALF_LIFE_SECONDS)

struct grant {
    int64_t id;
    double credit;
};

typedef LIST(struct grant) Grants;

/* Leaves each id once, with its sum, in order. */
void grants_sum(Grants *grants);
