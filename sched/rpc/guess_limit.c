#include "rpc/guess_limit.h"

#include "base/hash.h"
#include "base/throttle.h"

#include <glib.h>
#include <stdatomic.h>
#include <stdlib.h>

#define KEY_BITS 24 /* a collision costs little: one more key is looked up */

struct guess_limit {
    uint64_t seed;
    struct throttle *wrong_keys;
    _Atomic uint8_t right_keys[(1 << KEY_BITS) / 8]; /* a bit for each hash */
};

struct guess_limit *guess_limit_new(void)
{
    struct guess_limit *limit = g_new0(struct guess_limit, 1);

    arc4random_buf(&limit->seed, sizeof limit->seed);
    limit->wrong_keys = throttle_new(GUESS_LIMIT_BURST, 1);
    return limit;
}

void guess_limit_free(void *limit)
{
    g_free(((struct guess_limit *)limit)->wrong_keys);
    g_free(limit);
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
           throttle_allows(limit->wrong_keys, address, now_us);
}

void guess_limit_note_right(struct guess_limit *limit, const char *key)
{
    uint64_t bit = key_bit(limit, key);

    if (!was_right(limit, bit))
        limit->right_keys[bit / 8] |= (uint8_t)(1 << bit % 8);
}

void guess_limit_note_wrong(struct guess_limit *limit, const char *address, int64_t now_us)
{
    throttle_note(limit->wrong_keys, address, now_us);
}
