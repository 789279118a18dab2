#include "proto/upload_token.h"

#include "base/secret.h"

struct upload_token upload_token_make(const char *secret, const char *name, int64_t max_bytes)
{
    g_autoptr(GHmac) hmac = g_hmac_new(G_CHECKSUM_SHA256, (const guchar *)secret, strlen(secret));
    int64_t limit = GINT64_TO_BE(max_bytes);
    struct upload_token token;

    g_hmac_update(hmac, (const guchar *)&limit, sizeof limit);
    g_hmac_update(hmac, (const guchar *)name, -1);
    g_strlcpy(token.text, g_hmac_get_string(hmac), sizeof token.text);
    return token;
}

bool upload_token_matches(const char *secret, const char *name, int64_t max_bytes,
                          const char *token)
{
    struct upload_token right = upload_token_make(secret, name, max_bytes);

    return secret_equal(token, right.text);
}
