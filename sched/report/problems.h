/* What needs an admin's attention. */
#pragma once

#include "report/inquiry.h"

#include <jansson.h>

/* What holds up jobs of these batches: an array of {"batch", "cause", "message"}, in which the
 * cause is "paused", "no_version", "no_host" or "trouble". Returns NULL on failure. */
json_t *batch_problems(const struct inquiry *inquiry, const struct batch_view *batches,
                       size_t count, GError **error);
