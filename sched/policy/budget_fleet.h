/* What a host with no samples starts from, and its own say in that. */
#pragma once

#include "policy/budget_booking.h"

/* Sets the origin and, unless that is the plan class, load and cores: from this host's budget for
 * an earlier version, or else from similar hosts. */
void budget_start(struct visit *visit, const struct version *version, const struct booking *booking,
                  struct budget *budget);

/* Casts the account's vote if the budget has changed much since the last one. A host that has lost
 * all its samples votes a load of 0, which counts as no vote. */
void budget_vote(struct visit *visit, const struct version *version, const struct gpu *gpu,
                 struct budget *budget);

/* Sorts the values, which must have room for one more. With an even count the tie-breaker joins
 * them, so that the result is never half an outlier. */
double budget_median(double *values, size_t count, double tie_breaker);
