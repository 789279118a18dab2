#include "supervisor/certificate.h"

#include "base/text.h"
#include "supervisor/paths.h"

#include <errno.h>
#include <openssl/pem.h>
#include <sys/stat.h>
#include <unistd.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free_all)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509, X509_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)

bool certificate_is_awaited(const struct settings *settings)
{
    const char *path = settings->web.tls_certificate;

    return settings->web.own_nginx && g_path_is_absolute(path) && access(path, F_OK) != 0 &&
           errno == ENOENT;
}

/* Without a byte-order mark, which OpenSSL would not take in the middle of the copy. */
static const char *read_text(struct arena *arena, const char *path, GError **error)
{
    char *text;

    if (!g_file_get_contents(path, &text, NULL, error))
        return NULL;
    arena_own(arena, text, g_free);
    return text_skip_byte_order_mark(text);
}

static bool check_pair(const char *chain, const char *key, const struct settings *settings,
                       GError **error)
{
    g_autoptr(BIO) chain_in = BIO_new_mem_buf(chain, -1), key_in = BIO_new_mem_buf(key, -1);
    g_autoptr(X509) first = PEM_read_bio_X509(chain_in, NULL, NULL, "");
    g_autoptr(EVP_PKEY) secret = PEM_read_bio_PrivateKey(key_in, NULL, NULL, "");

    if (!first)
        return fail(error, ERROR_INPUT, "web.tls_certificate: %s holds no certificate in PEM form",
                    settings->web.tls_certificate);
    if (!secret)
        return fail(error, ERROR_INPUT,
                    "web.tls_key: %s holds no key in PEM form, or one that needs a passphrase",
                    settings->web.tls_key);
    return X509_check_private_key(first, secret) == 1 ||
           fail(error, ERROR_INPUT, "web.tls_key: %s is not the key of the first certificate in %s",
                settings->web.tls_key, settings->web.tls_certificate);
}

const char *certificate_read(struct arena *arena, const char *dir, const struct settings *settings,
                             GError **error)
{
    const char *chain_path = settings->web.tls_certificate, *key_path = settings->web.tls_key;
    const char *chain, *key;

    if (!settings->web.own_nginx || (!*chain_path && !*key_path))
        return "";
    if (!g_path_is_absolute(chain_path) || !g_path_is_absolute(key_path)) {
        fail(error, ERROR_INPUT, "set both web.tls_certificate and web.tls_key, to full paths");
        return NULL;
    }
    if (certificate_is_awaited(settings)) {
        const char *copy = read_text(arena, arena_printf(arena, "%s/" PATH_CERTIFICATE, dir), NULL);

        return copy ? copy : "";
    }
    if (!(chain = read_text(arena, chain_path, error)) ||
        !(key = read_text(arena, key_path, error)) || !check_pair(chain, key, settings, error))
        return NULL;
    return arena_printf(arena, "%s\n%s", chain, key);
}

bool certificate_save(const char *dir, const char *pem, GError **error)
{
    g_autofree char *path = g_build_filename(dir, PATH_CERTIFICATE, NULL);

    return g_file_set_contents_full(path, pem, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error) &&
           (geteuid() != 0 || !*pem ||
            (chown(path, 0, CERTIFICATE_GID) == 0 && chmod(path, 0640) == 0) ||
            fail_errno(error, "cannot give %s to nginx", path));
}
