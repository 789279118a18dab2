/* A quick hash for noticing change. Its values are stored, so it stays as it is: 64-bit FNV-1a. */
#pragma once

#include <stdint.h>
#include <string.h>

#define HASH_START UINT64_C(14695981039346656037)

static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(1099511628211);
    return hash;
}

static inline uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_bytes(hash, text, strlen(text) + 1);
}

static inline uint64_t hash_number(uint64_t hash, double number)
{
    unsigned char bytes[sizeof number];

    return hash_bytes(hash, memcpy(bytes, &number, sizeof number), sizeof number);
}

/* As a number above 0 that fits a BIGINT. */
static inline int64_t hash_id(uint64_t hash)
{
    return (int64_t)(hash >> 2) + 1;
}
