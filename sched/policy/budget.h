/* The CPU budget: the avg_ncpus of GPU versions, as a closed loop over each host's results.
 * The calls come in this order within a visit. None is made for an anonymous platform. */
#pragma once

#include "model/visit.h"

/* Learns from the echoed versions and from visit->results. */
void budget_observe(struct visit *visit);

/* Called once for a GPU version, before its first task of this reply. Sets the offer's avg_ncpus
 * and per_job, and may tell the volunteer. Returns the most tasks to send with these figures,
 * which is never too few to keep the GPUs busy. */
int budget_offer(struct visit *visit, struct offer *offer);

/* The task is about to be sent, or sent again, with this offer. Sets its budget_mark. */
void budget_mark_task(struct visit *visit, const struct offer *offer, struct task *task);

/* Whether a GPU version of which this reply sends no task should be sent all the same, because
 * the client's copy needs new figures. If so, budget_offer follows. */
bool budget_wants_update(const struct visit *visit, const struct version *version);

/* A result was found invalid or to lack its outputs: whatever it taught no longer counts.
 * Returns whether the budget changed. */
bool budget_forget(struct budget *budget, int64_t task_id);
