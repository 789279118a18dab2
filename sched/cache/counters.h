/* What this node's scheduler has done since it started, in a small file that it maps and others
 * read. Only the scheduler writes, with relaxed additions, so a reader's copy is not of one
 * instant. */
#pragma once

#include "base/error.h"

#include <stdatomic.h>
#include <stdint.h>

enum request_outcome {
    REQUEST_WORK,      /* it was sent tasks */
    REQUEST_NO_WORK,   /* it asked for some and got none */
    REQUEST_CONTACT,   /* it did not ask */
    REQUEST_DENIED,    /* its key is wrong, or its account banned */
    REQUEST_BAD,       /* unreadable, too large, or from too old a client */
    REQUEST_POSTPONED, /* told to try again: the database is away, or there is too much load */
    REQUEST_OUTCOMES,
};

#define LATENCY_BUCKETS 10

struct counters {
    _Atomic uint64_t requests[REQUEST_OUTCOMES];
    _Atomic uint64_t tasks_sent, results_reported;
    _Atomic uint64_t rounds; /* batches of requests that shared a transaction */
    /* Requests that took at most latency_bounds_us[i], and longer than the bound before. */
    _Atomic uint64_t latencies[LATENCY_BUCKETS];
    _Atomic uint64_t latency_sum_us;
};

/* Rising. Slower requests than the last are in no bucket. */
extern const int64_t latency_bounds_us[LATENCY_BUCKETS];

/* For metrics and logs, such as "no_work". */
const char *request_outcome_name(enum request_outcome outcome);

/* Fills the file with zeroes, and maps it for good. Returns NULL on failure. */
struct counters *counters_create(const char *path, GError **error);

bool counters_read(const char *path, struct counters *counters_r, GError **error);

static inline void counter_add(_Atomic uint64_t *counter, size_t amount)
{
    atomic_fetch_add_explicit(counter, amount, memory_order_relaxed);
}

void counters_note_request(struct counters *counters, enum request_outcome outcome,
                           int64_t latency_us);
