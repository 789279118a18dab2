/* A rate limit for each of any number of keys: a burst, and then a steady pace. Of fixed size,
 * without locks, and for any thread. Keys whose hashes collide share an allowance. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct throttle;

struct throttle *throttle_new(int burst, int interval_seconds); /* g_free frees it */

/* A key that is an IPv6 address counts as its /64 network. Times are monotonic. */
bool throttle_allows(struct throttle *throttle, const char *key, int64_t now_us);
void throttle_note(struct throttle *throttle, const char *key, int64_t now_us);
