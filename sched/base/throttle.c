#include "base/throttle.h"

#include "base/hash.h"

#include <arpa/inet.h>
#include <glib.h>
#include <stdatomic.h>
#include <stdlib.h>

#define KEY_BITS 16
#define NETWORK_BYTES 8

struct throttle {
    uint64_t seed;
    int64_t interval_us, credit_us;
    _Atomic int64_t forgiven_at_us[1 << KEY_BITS]; /* each use adds an interval */
};

struct throttle *throttle_new(int burst, int interval_seconds)
{
    struct throttle *throttle = g_new0(struct throttle, 1);

    arc4random_buf(&throttle->seed, sizeof throttle->seed);
    throttle->interval_us = interval_seconds * G_TIME_SPAN_SECOND;
    throttle->credit_us = (burst - 1) * throttle->interval_us;
    return throttle;
}

static _Atomic int64_t *forgiven_at(struct throttle *throttle, const char *key)
{
    struct in6_addr wide;
    bool is_wide = inet_pton(AF_INET6, key, &wide) == 1 && !IN6_IS_ADDR_V4MAPPED(&wide);
    uint64_t hash =
        is_wide ? hash_bytes(throttle->seed, &wide, NETWORK_BYTES) : hash_text(throttle->seed, key);

    return &throttle->forgiven_at_us[hash % G_N_ELEMENTS(throttle->forgiven_at_us)];
}

bool throttle_allows(struct throttle *throttle, const char *key, int64_t now_us)
{
    return *forgiven_at(throttle, key) - now_us <= throttle->credit_us;
}

void throttle_note(struct throttle *throttle, const char *key, int64_t now_us)
{
    _Atomic int64_t *at = forgiven_at(throttle, key);
    int64_t seen = *at;

    while (!atomic_compare_exchange_weak(at, &seen, MAX(seen, now_us) + throttle->interval_us))
        continue;
}
