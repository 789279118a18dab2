/* Reads scheduler requests. */
#pragma once

#include "base/error.h"
#include "model/request.h"

/* The result lives in arena, and its spans point into body, which must outlive it. Returns NULL
 * with a message for the volunteer that names the cause. Safe to call from many threads. */
struct request *request_parse(struct arena *arena, struct span body, GError **error);

/* Writes a request that holds only the host's description and its app versions: no key, no
 * shortfalls, no tasks. request_parse reads it back to the same values. */
void request_write_profile(const struct request *request, GString *xml);
