/* A model of the client: how it turns avg_ncpus into free cores, and when it takes a new value. */
#pragma once

#include "model/visit.h"

#define BUDGET_MIN_NCPUS 0.01
#define BUDGET_MAX_NCPUS 64
#define BUDGET_MAX_CORES 255

/* When a client applies the figures of a version that is sent again. */
enum uptake {
    UPTAKE_AT_ONCE, /* to 8.0: to running tasks too */
    UPTAKE_PER_JOB, /* 8.2.0 to 8.2.8: never, but a job may carry its own */
    UPTAKE_QUEUED,  /* from 8.2.9: to tasks that have not started */
};

/* How one version's tasks are booked on one host. */
struct booking {
    const struct gpu *gpu;
    enum uptake uptake;
    int tasks;                   /* that run at once when every GPU of the type is busy */
    bool rounds_up;              /* any fraction of a CPU costs a whole CPU task */
    double safe_ncpus;           /* above this, the client might leave a GPU idle */
    double min_ncpus, max_ncpus; /* the admin's bounds, within that */
};

enum uptake booking_uptake(const struct host *host);

/* gpus is what one task is sent with; the client's own copy may say otherwise. */
struct booking booking_of(const struct visit *visit, const struct version *version,
                          const struct gpu *gpu, double gpus);

/* The cores that the client frees when each task has this value. */
int booking_cores(const struct booking *booking, double ncpus);

/* The value that covers the load and frees at least these cores, as far as the bounds allow. */
double booking_ncpus(const struct booking *booking, double load, int cores);

/* The cores that that value frees. */
int booking_reach(const struct booking *booking, double load, int cores);

/* After a change of value, how many of the next results may have run under the old one too. */
int booking_unsure_results(const struct booking *booking, int held_tasks);

/* The value that the client applies to tasks without figures of their own. */
double booking_in_force(const struct budget_client *client);

/* Whether two figures are the same but for how they were printed and stored. */
bool booking_same(double a, double b);
