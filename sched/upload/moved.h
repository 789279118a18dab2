/* Outputs of the tasks that upstream's server sent before the project moved here.
 *
 * Their hosts know them by upstream's names, and have no token. A permit, found by the old name,
 * gives the output's name here, its size limit and the start of its certificate. It holds only
 * while OUTPUT.permit exists, which the life cycle deletes with the job's other stray files.
 *
 * Upstream writes an upload in place, so what it had received may be whole or not. That lies in
 * OUTPUT.moved until the host either uploads more of it, or reports the task. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <stdint.h>

#define MOVED_SUFFIX ".moved"

struct moved_permit {
    const char *output; /* NULL if there is no permit */
    int64_t max_bytes;
    const char *certificate; /* its first line; "" if upstream asked for none */
};

/* dir is the project's folder, in which the output's own folder must exist. Does not sync. */
bool moved_permit_write(const char *dir, const char *old_name, struct moved_permit permit,
                        GError **error);

/* Looks under the working directory. old_name may be any text. */
bool moved_permit_read(struct arena *arena, const char *old_name, struct moved_permit *permit_r,
                       GError **error);

bool moved_certificate_matches(const struct moved_permit *permit, const char *token);

/* For an output that is missing though its task was reported: takes what upstream had received as
 * the whole, durably. If there is no such file, or on failure, returns false with errno set. */
bool moved_settle(const char *path);
