/* Reads scheduler requests. */
#pragma once

#include "base/error.h"
#include "model/request.h"

/* A request past one of these is refused. request_fields.c limits the length of each list. */
#define REQUEST_MAX_DEPTH 32
#define REQUEST_MAX_TAG_NAMES 2000
#define REQUEST_MAX_TEXT_BYTES 8192           /* of one value that is read */
#define REQUEST_MAX_MARKUP_BYTES (64UL << 20) /* of all but stderr and trickles */

/* The result lives in arena, and its spans point into body, which must outlive it. Returns NULL
 * with a message for the volunteer that names the cause. Safe to call from many threads. */
struct request *request_parse(struct arena *arena, struct span body, GError **error);

/* Writes a request that holds only the host's description and its app versions: no key, no
 * shortfalls, no tasks. request_parse reads it back to the same values, reals to 15 digits. */
void request_write_profile(const struct request *request, GString *xml);
