/* Holding results against the hosts that sent them, or that failed to. */
#pragma once

#include "db/merit.h"
#include "lifecycle/round.h"

/* In a transaction: locks the hosts, and breaks the streak of each deed's host and version. If
 * the results were false, the CPU budget also forgets what they taught it. */
bool penalty_apply(const struct round *round, Deeds deeds, bool were_false, GError **error);
