#include "proto/signature.h"

#include "base/text.h"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>
#include <openssl/rsa.h>

/* Clients hold nothing larger. */
#define KEY_BITS 1024
#define KEY_BYTES (KEY_BITS / 8)
#define BYTES_PER_LINE 32

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIGNUM, BN_clear_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY_CTX, EVP_PKEY_CTX_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OSSL_PARAM, OSSL_PARAM_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OSSL_PARAM_BLD, OSSL_PARAM_BLD_free)

/* The numbers of a key file, in order, each big-endian and padded on the left. */
static const struct key_part {
    const char *name;
    int bytes;
} key_parts[] = {
    {OSSL_PKEY_PARAM_RSA_N, KEY_BYTES},
    {OSSL_PKEY_PARAM_RSA_E, KEY_BYTES},
    {OSSL_PKEY_PARAM_RSA_D, KEY_BYTES},
    {OSSL_PKEY_PARAM_RSA_FACTOR1, KEY_BYTES / 2},
    {OSSL_PKEY_PARAM_RSA_FACTOR2, KEY_BYTES / 2},
    {OSSL_PKEY_PARAM_RSA_EXPONENT1, KEY_BYTES / 2},
    {OSSL_PKEY_PARAM_RSA_EXPONENT2, KEY_BYTES / 2},
    {OSSL_PKEY_PARAM_RSA_COEFFICIENT1, KEY_BYTES / 2},
};

struct key_form {
    const char *name;
    size_t parts, bytes;
    int selection;
};

#define PRIVATE_BYTES 704
static const struct key_form public_form = {"public", 2, 256, EVP_PKEY_PUBLIC_KEY};
static const struct key_form private_form = {"private", 8, PRIVATE_BYTES, EVP_PKEY_KEYPAIR};

static bool fail_openssl(GError **error, const char *what)
{
    const char *reason = ERR_reason_error_string(ERR_get_error());

    ERR_clear_error();
    return fail(error, ERROR_SYSTEM, "OpenSSL could not %s: %s", what,
                reason ? reason : "no reason given");
}

static char *write_block(const char *heading, const unsigned char *bytes, size_t count)
{
    GString *text = g_string_new(heading);

    for (size_t i = 0; i < count; i++)
        g_string_append_printf(text, "%02x%s", bytes[i], (i + 1) % BYTES_PER_LINE ? "" : "\n");
    g_string_append(text, ".\n");
    return g_string_free(text, FALSE);
}

/* Takes exactly the heading, count bytes in hex and perhaps a dot, with white space anywhere. */
static bool read_block(const char *text, const char *heading, unsigned char *bytes_r, size_t count)
{
    g_autoptr(GString) digits = g_string_new("");
    size_t taken = 0;

    for (text = text_skip_byte_order_mark(text); *text; text++)
        if (!g_ascii_isspace(*text))
            g_string_append_c(digits, *text);
    if (g_str_has_suffix(digits->str, "."))
        g_string_truncate(digits, digits->len - 1);

    bool read = g_str_has_prefix(digits->str, heading) &&
                OPENSSL_hexstr2buf_ex(bytes_r, count, &taken, digits->str + strlen(heading), 0);
    ERR_clear_error();
    return read && taken == count;
}

static char *write_key(const EVP_PKEY *key, const struct key_form *form)
{
    unsigned char bytes[PRIVATE_BYTES], *at = bytes;

    for (const struct key_part *part = key_parts; part < key_parts + form->parts; part++) {
        g_autoptr(BIGNUM) number = NULL;

        if (!EVP_PKEY_get_bn_param(key, part->name, &number) ||
            BN_bn2binpad(number, at, part->bytes) < 0)
            return NULL;
        at += part->bytes;
    }
    return write_block(G_STRINGIFY(KEY_BITS) "\n", bytes, form->bytes);
}

static EVP_PKEY *key_from_bytes(const unsigned char *bytes, const struct key_form *form)
{
    g_autoptr(GPtrArray) numbers = g_ptr_array_new_with_free_func((GDestroyNotify)BN_clear_free);
    g_autoptr(OSSL_PARAM_BLD) builder = OSSL_PARAM_BLD_new();
    g_autoptr(EVP_PKEY_CTX) context = EVP_PKEY_CTX_new_from_name(NULL, "RSA", NULL);
    EVP_PKEY *key = NULL;

    for (const struct key_part *part = key_parts; part < key_parts + form->parts; part++) {
        BIGNUM *number = BN_bin2bn(bytes, part->bytes, NULL);

        g_ptr_array_add(numbers, number);
        if (!builder || !number || !OSSL_PARAM_BLD_push_BN(builder, part->name, number))
            return NULL;
        bytes += part->bytes;
    }
    g_autoptr(OSSL_PARAM) params = OSSL_PARAM_BLD_to_param(builder);
    if (params && context && EVP_PKEY_fromdata_init(context) > 0)
        EVP_PKEY_fromdata(context, &key, form->selection, params);
    return key;
}

/* With no digest set, OpenSSL pads the message as it is, which is what clients check. */
static EVP_PKEY_CTX *open_key(const char *text, const struct key_form *form,
                              int (*begin)(EVP_PKEY_CTX *context), GError **error)
{
    unsigned char bytes[PRIVATE_BYTES];

    if (!read_block(text, G_STRINGIFY(KEY_BITS), bytes, form->bytes)) {
        fail(error, ERROR_INPUT,
             "not a %s code-signing key, which is the line %d and %zu lines of hex digits",
             form->name, KEY_BITS, form->bytes / BYTES_PER_LINE);
        return NULL;
    }
    g_autoptr(EVP_PKEY) key = key_from_bytes(bytes, form);
    g_autoptr(EVP_PKEY_CTX) context = key ? EVP_PKEY_CTX_new(key, NULL) : NULL;

    if (!context || begin(context) <= 0 ||
        EVP_PKEY_CTX_set_rsa_padding(context, RSA_PKCS1_PADDING) <= 0) {
        fail_openssl(error, "use the code-signing key");
        return NULL;
    }
    return g_steal_pointer(&context);
}

bool signature_make_keys(char **private_key_r, char **public_key_r, GError **error)
{
    g_autoptr(EVP_PKEY) key = EVP_RSA_gen(KEY_BITS);
    g_autofree char *private_key = key ? write_key(key, &private_form) : NULL;
    g_autofree char *public_key = key ? write_key(key, &public_form) : NULL;

    if (!private_key || !public_key)
        return fail_openssl(error, "make a code-signing key");
    *private_key_r = g_steal_pointer(&private_key);
    *public_key_r = g_steal_pointer(&public_key);
    return true;
}

char *signature_sign(const char *private_key, const char *md5, GError **error)
{
    g_autoptr(EVP_PKEY_CTX) context =
        open_key(private_key, &private_form, EVP_PKEY_sign_init, error);
    unsigned char bytes[KEY_BYTES];
    size_t length = sizeof bytes;

    if (!context)
        return NULL;
    if (EVP_PKEY_sign(context, bytes, &length, (const unsigned char *)md5, strlen(md5)) <= 0) {
        fail_openssl(error, "sign");
        return NULL;
    }
    return write_block("", bytes, length);
}

char *signature_check(const char *public_key, const char *md5, const char *signature,
                      GError **error)
{
    g_autoptr(EVP_PKEY_CTX) context =
        open_key(public_key, &public_form, EVP_PKEY_verify_init, error);
    unsigned char bytes[KEY_BYTES];

    if (!context)
        return NULL;
    if (!read_block(signature, "", bytes, sizeof bytes)) {
        fail(error, ERROR_INPUT, "not a signature, which is 4 lines of hex digits and a dot");
        return NULL;
    }
    if (EVP_PKEY_verify(context, bytes, KEY_BYTES, (const unsigned char *)md5, strlen(md5)) <= 0) {
        ERR_clear_error();
        fail(error, ERROR_INPUT, "the signature is of other contents, or by another key");
        return NULL;
    }
    return write_block("", bytes, sizeof bytes);
}
