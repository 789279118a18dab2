/* From the evidence to the number of cores to reserve, and to the next trial. */
#pragma once

#include "policy/budget_booking.h"

/* The standard deviation of the gains of feeders whose load does not change with a free core. */
#define BUDGET_DOUBT 0.04

/* Brings load, cores, ncpus, settled and the next trial up to date with the samples. */
void budget_review(struct budget *budget, const struct booking *booking, double min_gain);

/* Begins learning again, unless it has done so too often of late. */
void budget_relearn(struct budget *budget);
