#include "base/secret.h"

#include <openssl/crypto.h>
#include <openssl/rand.h>

bool secret_fill(void *bytes_r, size_t length, GError **error)
{
    return RAND_priv_bytes(bytes_r, (int)length) == 1 ||
           fail(error, ERROR_SYSTEM, "OpenSSL has no random numbers");
}

bool secret_make(struct arena *arena, size_t bytes, const char **hex_r, GError **error)
{
    unsigned char *random = arena_alloc(arena, bytes);
    char *hex = arena_alloc(arena, 2 * bytes + 1);

    if (!secret_fill(random, bytes, error))
        return false;
    for (size_t i = 0; i < bytes; i++)
        g_snprintf(hex + 2 * i, 3, "%02x", random[i]);
    *hex_r = hex;
    return true;
}

bool secret_equal(const char *given, const char *secret)
{
    size_t length = strlen(secret);

    return strlen(given) == length && CRYPTO_memcmp(given, secret, length) == 0;
}
