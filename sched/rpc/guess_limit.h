/* Limits how fast one address can try account keys. An address that has sent too many wrong ones
 * must wait before another new key is looked up; keys that have been right always are, so good
 * hosts behind the same address carry on. Of fixed size, without locks, and for any thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define GUESS_LIMIT_BURST 100 /* wrong keys at once; from then on, one a second */

struct guess_limit;

struct guess_limit *guess_limit_new(void);
void guess_limit_free(void *limit);

/* An IPv6 address counts as its /64 network. Times are monotonic. */
bool guess_limit_allows(struct guess_limit *limit, const char *address, const char *key,
                        int64_t now_us);
void guess_limit_note_right(struct guess_limit *limit, const char *key);
void guess_limit_note_wrong(struct guess_limit *limit, const char *address, int64_t now_us);
