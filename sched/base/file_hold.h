/* A backup's request that no upload or input be deleted, on any of the project's machines.
 *
 * The backup takes the hold and then its snapshot. Whoever deletes looks for a hold only after the
 * database has said that a file is free. If there is none, every later snapshot says so too. */
#pragma once

#include "base/error.h"

/* Returns a descriptor that keeps the hold until it is closed, or -1. Any number can be held. */
int file_hold_take(const char *dir, GError **error);

/* For a service, in its project's folder. True also if that cannot be told. */
bool file_hold_is_on(void);
