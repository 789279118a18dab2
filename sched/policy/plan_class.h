/* Whether a plan class fits a host, and what a task would take there. */
#pragma once

#include "model/account.h"
#include "model/catalog.h"
#include "model/refusal.h"
#include "model/usage.h"

struct plan_query {
    const struct host *host;
    const struct account *account;
    const char *platform; /* of the version */
    double random;        /* uniform in [0, 1) */
};

/* Fills usage_r, with strings in arena, or returns false and fills why_r. Either way usage_r->gpu
 * says which of the host's resources is meant, unless why_r->stage is STAGE_RESOURCE. */
bool plan_class_fit(const struct plan_class *plan, const struct plan_query *query,
                    struct arena *arena, struct usage *usage_r, struct refusal *why_r);

/* Whether the class's ranges of jobs and batches hold this job. */
bool plan_class_takes_job(const struct plan_class *plan, int64_t job_id, int64_t batch_id);

/* Whether the class computes on this GPU's type, or with gpu NULL on the CPU alone. */
bool plan_class_uses(const struct plan_class *plan, const struct gpu *gpu);

/* Whether the host has the kind of processor at all, and the refusal for one that does not. */
bool plan_class_has_resource(const struct plan_class *plan, const struct host *host);
struct refusal plan_class_no_such_gpu(const struct plan_class *plan);
