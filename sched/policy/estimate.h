/* How fast a version runs on a host, and how long a task may be given. */
#pragma once

#include "model/visit.h"

/* Takes a successful task's run time into the host's record. */
void estimate_learn(struct host_version *record, double fpops, double elapsed_seconds);

struct speed {
    double flops;
    int samples;           /* of this very version; 0 if the figure is inherited or projected */
    bool measured;         /* on this host, for this version or an earlier one */
    bool may_be_faster;    /* it is projected, or held below the little that was measured */
    bool trusted;          /* enough to shorten the time limit */
    double fallback_flops; /* what the client may come to divide by instead; else 0 */
};

struct speed estimate_speed(const struct visit *visit, const struct version *version,
                            double projected_flops);

/* The run time after which the client is to give a task up. */
double estimate_time_limit(const struct app *app, double fpops, struct speed speed);

/* The tasks that one resource has to get through. */
struct backlog {
    int instances; /* that the resource has */
    int tasks;
    double use;     /* instances that they would take if all ran at once */
    double seconds; /* the sum of run time times instances */
};

void backlog_add(struct backlog *backlog, double run_seconds, double use);

/* The run time that passes before one more task, of this use, can start. */
double backlog_wait(const struct backlog *backlog, double use);
