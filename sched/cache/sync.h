/* Waiting for the feeder from outside the services. */
#pragma once

#include <stdbool.h>

/* Wakes the feeder of the project in dir, and waits until it has published all that was committed
 * before the call. Returns false if no feeder runs, or if that takes over timeout_ms. */
bool window_sync(const char *dir, int timeout_ms);
