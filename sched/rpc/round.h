/* Serves a batch of requests with one commit. */
#pragma once

#include "rpc/desk.h"

struct call {
    struct arena *arena;
    const struct request *request;
    /* The outcome: a visit whose reply is durable, or else the reason why there is none. */
    const struct visit *visit;
    GError *error;
};

/* No two calls may name the same host. A call that cannot be served does not fail the others. */
void round_serve(struct desk *desk, struct call *const *calls, size_t count);
