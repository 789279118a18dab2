/* Each submitter's share, usage and place in line. */
#pragma once

#include "report/cell.h"
#include "report/inquiry.h"

/* {"submitters", "excess_memory", "half_life_seconds"}, or NULL on failure. The first is in order
 * of rank, and the second names batches that ask for far more memory than they use. */
json_t *shares_json(const struct inquiry *inquiry, int64_t now, GError **error);
extern const struct column share_columns[], excess_memory_columns[];
