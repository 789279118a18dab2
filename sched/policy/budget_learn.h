/* What budget_offer shares with budget_observe. */
#pragma once

#include "policy/budget_booking.h"

/* Makes the budget fit this booking and its own samples, and votes on the outcome. */
void budget_conclude(struct visit *visit, const struct version *version,
                     const struct booking *booking, struct budget *budget);
