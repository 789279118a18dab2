/* Credit. It follows from the job's size alone, so nothing that a host reports can change it. */
#pragma once

#include "model/account.h"
#include "model/grant.h"

/* For each valid result: 200 for a day's work at 1 GFLOPS. */
double credit_for_job(double fpops);

/* The daily average, decayed to now. */
double credit_average_at(struct credit credit, int64_t now);
