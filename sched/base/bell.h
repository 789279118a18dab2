/* Wake-ups between processes, through a named pipe. They carry no data, and any number of rings
 * collapse into one. A sleeper waits, which silences the bell, and then looks for work. */
#pragma once

#include "base/error.h"

/* Makes the pipe if need be, for the one process that listens. Returns its descriptor, or -1. */
int bell_listen(const char *path, GError **error);

/* Blocks until the bell rings, a signal comes or timeout_ms have passed. Returns whether it rang.
 */
bool bell_wait(int bell, int timeout_ms);

/* Never blocks. Returns whether anyone listens. */
bool bell_ring(const char *path);

/* Rings, and returns whether the listener comes to bell_wait within so many seconds. */
bool bell_is_answered(const char *path, int seconds);
