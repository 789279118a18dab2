#include "account/password.h"

#include "base/secret.h"
#include "base/text.h"

#include <crypt.h>

/* The cost of most upstream projects' hashes, so that theirs take as long to check as ours. bcrypt
 * needs 4 KB, however many threads use it. */
#define BCRYPT_COST 10
#define BCRYPT_PREFIX "$2b$"
#define BCRYPT_SETTING BCRYPT_PREFIX G_STRINGIFY(BCRYPT_COST) "$"
#define DECOY BCRYPT_SETTING "......................"
#define MD5_DIGITS 32
#define TYPED_MAX_BYTES 255

const char *password_md5(struct arena *arena, const char *first, const char *second)
{
    g_autofree char *joined = g_strconcat(first, second, NULL);

    return arena_own(arena, g_compute_checksum_for_string(G_CHECKSUM_MD5, joined, -1), g_free);
}

const char *password_client_hash(struct arena *arena, const char *typed, const char *email)
{
    g_autofree char *lower = g_ascii_strdown(email, -1);

    return password_md5(arena, typed, g_strstrip(lower));
}

bool password_check_new(const struct settings *settings, const char *typed, GError **error)
{
    if (!g_utf8_validate(typed, -1, NULL))
        return account_refuse(error, ACCOUNT_BAD_PASSWORD,
                              "the password is not UTF-8; give it as UTF-8");
    if (strlen(typed) > TYPED_MAX_BYTES || !text_is_one_line(typed))
        return account_refuse(error, ACCOUNT_BAD_PASSWORD,
                              "a password is one line of up to %d bytes", TYPED_MAX_BYTES);
    return g_utf8_strlen(typed, -1) >= settings->accounts.min_password_length ||
           account_refuse(error, ACCOUNT_BAD_PASSWORD, "a password needs at least %d characters",
                          settings->accounts.min_password_length);
}

static bool is_md5(const char *text)
{
    return strlen(text) == MD5_DIGITS && strspn(text, "0123456789abcdef") == MD5_DIGITS;
}

/* Each step of cost doubles the time, and above 14 one check would take seconds. */
static bool is_bcrypt(const char *text)
{
    return strlen(text) == 60 && text[0] == '$' && text[1] == '2' && strchr("aby", text[2]) &&
           text[3] == '$' && strncmp(text + 4, "04$", 3) >= 0 && strncmp(text + 4, "14$", 3) <= 0;
}

/* The caller frees the result, which is NULL if the setting is damaged. */
static char *run_crypt(const char *passwd_hash, const char *setting)
{
    g_autofree struct crypt_data *scratch = g_new0(struct crypt_data, 1);

    return g_strdup(crypt_rn(passwd_hash, setting, scratch, sizeof *scratch));
}

const char *password_protect(struct arena *arena, const char *passwd_hash, GError **error)
{
    g_autofree char *hash = g_ascii_strdown(passwd_hash, -1);
    char setting[CRYPT_GENSALT_OUTPUT_SIZE], *stored = NULL;

    if (!is_md5(hash)) {
        g_set_error(error, ACCOUNT_ERROR, ACCOUNT_BAD_PASSWORD, "a password hash is %d hex digits",
                    MD5_DIGITS);
        return NULL;
    }
    if (!crypt_gensalt_rn(BCRYPT_PREFIX, BCRYPT_COST, NULL, 0, setting, sizeof setting) ||
        !(stored = run_crypt(hash, setting))) {
        fail_errno(error, "libxcrypt cannot hash a password");
        return NULL;
    }
    return arena_own(arena, stored, g_free);
}

bool password_matches(const char *stored, const char *passwd_hash)
{
    g_autofree char *hash = g_ascii_strdown(passwd_hash, -1);
    g_autofree char *crypted = run_crypt(hash, is_bcrypt(stored) ? stored : DECOY);
    const char *given = is_md5(stored) ? hash : crypted;

    return given && secret_equal(given, stored);
}

bool password_is_outdated(const char *stored)
{
    return !g_str_has_prefix(stored, BCRYPT_SETTING);
}

struct credentials password_credentials(struct arena *arena, int64_t account_id,
                                        const char *authenticator, const char *stored)
{
    const char *feed_seed = arena_printf(arena, "%snotify_rss", stored);

    return (struct credentials){
        .password = is_bcrypt(stored) || is_md5(stored) ? stored : "",
        .weak_key =
            arena_printf(arena, "%ld_%s", account_id, password_md5(arena, authenticator, stored)),
        .feed_token = arena_printf(arena, "%ld_%s", account_id,
                                   password_md5(arena, authenticator, feed_seed)),
    };
}
