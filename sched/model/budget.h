/* What is known of the CPU that one GPU app version needs on one host. "Cores" are those that the
 * client keeps free of CPU tasks for all its running tasks of the version together. */
#pragma once

#include "base/text.h"

#define BUDGET_MAX_SAMPLES 64

/* One good task. The units are in policy/budget_evidence.c. */
struct budget_sample {
    uint16_t task_tag; /* a hash of its id */
    int16_t log_time;  /* of run time for each unit of work */
    uint16_t load;
    uint8_t cores; /* under which it ran */
};

/* Where the figures came from before the host had samples. These numbers are stored. */
enum budget_origin {
    ORIGIN_NONE = 0,
    ORIGIN_CLASS = 1,
    ORIGIN_SIMILAR_HOSTS = 2,
    ORIGIN_PREVIOUS_VERSION = 3,
};

/* The client's copy of the version. */
struct budget_client {
    double sent_ncpus, sent_gpus;     /* what it should hold; 0 if it was never sent */
    double echoed_ncpus, echoed_gpus; /* what it last said that it holds */
    double job_ncpus;   /* what its newest jobs carry, in place of the copy's; else 0 */
    bool missed_update; /* once, which a lost reply explains */
    bool overridden;    /* by app_config.xml */
    int tasks;          /* that run at once */
    int unsure_results; /* the next so many may have run under two values */
    int last_cores;     /* of the task reported last */
};

/* The trial that comes next, or is under way. */
struct budget_trial {
    int cores;
    int samples;           /* still wanted; 0 if there is nothing to try */
    double slowdown;       /* expected of its tasks; at least 1 */
    int tasks_to_send;     /* of its present run, where each job carries its own figures */
    bool rechecking;       /* it has begun, on a settled budget */
    double effort;         /* tasks spent on trials since learning began */
    int strain;            /* rises when learning begins again, and falls with each sample */
    double credit_seconds; /* of task time that rechecks may still use; may be negative */
};

struct budget {
    double load;         /* CPUs that one task uses when it is not starved; 0 if unknown */
    int cores;           /* reserved because run times showed a gain; 0 if the load alone decides */
    double ncpus;        /* what follows from those two, within bounds but before any pin */
    bool settled;        /* learning has ended, and only rechecks remain */
    bool stale;          /* samples were taken away since the last review */
    int origin;          /* enum budget_origin */
    double task_seconds; /* a moving average */
    double settled_time,
        settled_load;   /* of the level in use when learning ended; see struct level */
    double class_ncpus; /* the plan class's value when it was last sent */
    bool class_pinned;
    double told_ncpus; /* to the volunteer; negative if that was about an override */
    double voted_load, voted_ncpus;
    struct budget_client client;
    struct budget_trial trial;
    int sample_count;
    struct budget_sample samples[BUDGET_MAX_SAMPLES]; /* oldest first */
};

/* The stored form. A budget of all zeroes is stored as no bytes; bytes that cannot be read give
 * such a budget. Reals keep three decimals. */
void budget_encode(const struct budget *budget, GString *bytes);
void budget_decode(struct span bytes, struct budget *budget_r);
