/* Credit. It follows from the job's size alone, so nothing that a host reports can change it. */
#pragma once

#include "base/text.h"
#include "model/account.h"

#define CREDIT_HALF_LIFE_SECONDS (7 * DAY)

/* What a grant of 1 adds to the average. Steady grants then give an average of one day's. */
#define CREDIT_AVERAGE_GAIN (G_LN2 * DAY / CREDIT_HALF_LIFE_SECONDS)

/* For each valid result: 200 for a day's work at 1 GFLOPS. */
double credit_for_job(double fpops);

/* The daily average, decayed to now. */
double credit_average_at(struct credit credit, int64_t now);
