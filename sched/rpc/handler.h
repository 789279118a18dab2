/* Answers one scheduler request, on the thread that accepted it. */
#pragma once

#include "base/fastcgi.h"
#include "rpc/committer.h"
#include "rpc/guess_limit.h"

#include <stdatomic.h>

struct scheduler {
    struct committer *committer;
    struct counters *counters;
    struct guess_limit *guesses;
    int64_t max_request_bytes;
    GMutex large_body;             /* held while one is parsed */
    _Atomic int64_t bytes_in_hand; /* of all the bodies being served */
};

/* A fastcgi_handler, whose context is a struct scheduler. */
void handler_answer(FCGX_Request *http, void *context);
