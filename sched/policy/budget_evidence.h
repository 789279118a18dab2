/* A budget's samples, and the statistics of them. Times are natural logarithms of the run time for
 * each unit of work, so a difference of 0.04 is about 4%. */
#pragma once

#include "model/budget.h"

/* The samples that ran with one number of cores. */
struct level {
    int cores, count;
    int newest;        /* the index of its last sample */
    double time, load; /* trimmed means */
    double squares;    /* about freedom times the variance of one time */
    int freedom;
};

struct evidence {
    int count;
    struct level levels[BUDGET_MAX_SAMPLES]; /* by cores, rising */
};

/* How much faster tasks run with more cores, and its standard error. */
struct gain {
    double mean, error;
    double noise; /* the standard deviation of one task's time, hidden job size included */
    int freedom;  /* the degrees of freedom behind that */
};

struct budget_sample evidence_sample(int64_t task_id, int cores, double seconds_per_fpop,
                                     double load);

/* Makes room, if need be, at the cost of the level that has most samples. */
void evidence_add(struct budget *budget, struct budget_sample sample);
bool evidence_remove_task(struct budget *budget, int64_t task_id);

/* Removes up to count of the newest samples, as long as they ran with these cores. */
void evidence_remove_newest(struct budget *budget, int cores, int count);
void evidence_remove_level(struct budget *budget, int cores);

void evidence_gather(const struct budget *budget, struct evidence *evidence_r);
const struct level *evidence_level(const struct evidence *evidence, int cores); /* or NULL */

/* The load of a feeder that is not starved, rounded as it is sent; 0 without samples. */
double evidence_load(const struct evidence *evidence);

/* Whether two loads differ by more than measuring error. */
bool evidence_loads_differ(double a, double b);

/* doubt is how far the gain may plausibly be from 0 when the two loads are equal. */
struct gain evidence_gain(const struct level *fewer, const struct level *more, double doubt);

/* Whether this sample is unlike the earlier ones of its level, and better than they were.
 * current is the level in use, which knows the noise best. */
bool evidence_surprises(const struct evidence *evidence, int current, struct budget_sample sample);

/* Whether a level has crept towards starvation since it had this time and load. A drift in job size
 * moves only the time. If so, all samples but its newest few are removed. */
bool evidence_cut_after_creep(struct budget *budget, const struct level *level, double time,
                              double load);

/* Whether the newest samples of a level break with its earlier ones: in load, or in time in one of
 * the directions asked for. If so, all samples from before the break are removed. */
bool evidence_cut_at_break(struct budget *budget, int cores, bool if_slower, bool if_faster);

/* The trimmed mean of one level's times; NAN if it has too few to tell drift from chance. */
double evidence_time(const struct budget *budget, int cores);

/* Moves the times of all other levels by as much as this level's has moved from `was`. So a drift
 * in job size, which only the level in use sees, is not taken for a gain. */
void evidence_follow_drift(struct budget *budget, int cores, double was);
