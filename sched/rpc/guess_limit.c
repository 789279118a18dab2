#include "rpc/guess_limit.h"

#include "base/hash.h"

#include <arpa/inet.h>
#include <glib.h>
#include <stdatomic.h>
#include <stdlib.h>

/* A collision costs little: two addresses share an allowance, or one more key is looked up. */
#define ADDRESS_BITS 16
#define KEY_BITS 24
#define NETWORK_BYTES 8

struct guess_limit {
    uint64_t seed;
    _Atomic int64_t forgiven_at_us[1 << ADDRESS_BITS]; /* each wrong key adds a second */
    _Atomic uint8_t right_keys[(1 << KEY_BITS) / 8];   /* a bit for each hash */
};

struct guess_limit *guess_limit_new(void)
{
    struct guess_limit *limit = g_new0(struct guess_limit, 1);

    arc4random_buf(&limit->seed, sizeof limit->seed);
    return limit;
}

static _Atomic int64_t *forgiven_at(struct guess_limit *limit, const char *address)
{
    struct in6_addr wide;
    bool is_wide = inet_pton(AF_INET6, address, &wide) == 1 && !IN6_IS_ADDR_V4MAPPED(&wide);
    uint64_t hash =
        is_wide ? hash_bytes(limit->seed, &wide, NETWORK_BYTES) : hash_text(limit->seed, address);

    return &limit->forgiven_at_us[hash % G_N_ELEMENTS(limit->forgiven_at_us)];
}

static uint64_t key_bit(const struct guess_limit *limit, const char *key)
{
    return hash_text(limit->seed, key) >> (64 - KEY_BITS);
}

static bool was_right(const struct guess_limit *limit, uint64_t bit)
{
    return limit->right_keys[bit / 8] & (1 << bit % 8);
}

bool guess_limit_allows(struct guess_limit *limit, const char *address, const char *key,
                        int64_t now_us)
{
    return was_right(limit, key_bit(limit, key)) ||
           *forgiven_at(limit, address) - now_us <= (GUESS_LIMIT_BURST - 1) * G_TIME_SPAN_SECOND;
}

void guess_limit_note_right(struct guess_limit *limit, const char *key)
{
    uint64_t bit = key_bit(limit, key);

    if (!was_right(limit, bit))
        limit->right_keys[bit / 8] |= (uint8_t)(1 << bit % 8);
}

void guess_limit_note_wrong(struct guess_limit *limit, const char *address, int64_t now_us)
{
    _Atomic int64_t *at = forgiven_at(limit, address);
    int64_t seen = *at;

    while (!atomic_compare_exchange_weak(at, &seen, MAX(seen, now_us) + G_TIME_SPAN_SECOND))
        continue;
}
