/* An estimate of the GPU time that reserves have gained. docs/monitoring.md gives the method. */
#pragma once

#include "db/budget.h"

struct gain_estimate {
    double gpu_seconds;    /* of all the runs */
    double gained_seconds; /* how much longer the GPUs would have needed for them */
    double cpu_seconds;    /* booked for that beyond what the tasks used */
};

/* hosts and runs are in the same order. */
struct gain_estimate gain_estimate(const struct version *version, const struct settings *settings,
                                   HostBudgets hosts, BudgetRuns runs);
