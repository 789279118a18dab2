/* Code signatures, checked by plain arithmetic as a client checks them. */
#include "proto/signature.h"

#include <openssl/bn.h>

#define MD5 "900150983cd24fb0d6963f7d28e17f72"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIGNUM, BN_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BN_CTX, BN_CTX_free)

static char *private_key, *public_key;

/* The number in the four lines from this one on. */
static BIGNUM *number_at(const char *text, int first)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autofree char *hex =
        g_strconcat(lines[first], lines[first + 1], lines[first + 2], lines[first + 3], NULL);
    BIGNUM *number = NULL;

    g_assert_cmpint(BN_hex2bn(&number, hex), ==, 256);
    return number;
}

static void test_forms(void)
{
    g_autofree char *signature = signature_sign(private_key, MD5, NULL);
    g_autoptr(BIGNUM) modulus = number_at(public_key, 1);
    g_autoptr(BIGNUM) exponent = number_at(public_key, 5);
    g_autoptr(BIGNUM) message = number_at(signature, 0);
    g_autoptr(BN_CTX) context = BN_CTX_new();
    unsigned char found[128], expected[128] = {0, 1};

    g_assert_true(g_regex_match_simple("^1024\n([0-9a-f]{64}\n){22}\\.\n$", private_key, 0, 0));
    g_assert_true(g_regex_match_simple("^1024\n([0-9a-f]{64}\n){8}\\.\n$", public_key, 0, 0));
    g_assert_true(g_regex_match_simple("^([0-9a-f]{64}\n){4}\\.\n$", signature, 0, 0));
    BN_mod_exp(message, message, exponent, modulus, context);
    BN_bn2binpad(message, found, sizeof found);
    memset(expected + 2, 0xff, 93);
    for (int i = 0; i < 32; i++)
        expected[96 + i] = (unsigned char)MD5[i];
    g_assert_cmpmem(found, sizeof found, expected, sizeof expected);
}

static char *as_on_windows(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autofree char *joined = g_strjoinv("\r\n", lines);

    return g_strconcat("\ufeff", joined, NULL);
}

static void test_windows_files(void)
{
    g_autofree char *windows_private = as_on_windows(private_key);
    g_autofree char *windows_public = as_on_windows(public_key);
    g_autofree char *signature = signature_sign(windows_private, MD5, NULL);
    g_autofree char *windows_signature = as_on_windows(signature);
    g_autofree char *clean = signature_check(windows_public, MD5, windows_signature, NULL);

    g_assert_cmpstr(clean, ==, signature);
}

static void test_refusals(void)
{
    g_autofree char *signature = signature_sign(private_key, MD5, NULL);
    g_autofree char *other_private = NULL;
    g_autofree char *other_public = NULL;
    g_autoptr(GError) error = NULL;

    g_assert_true(signature_make_keys(&other_private, &other_public, NULL));
    g_assert_null(signature_check(other_public, MD5, signature, NULL));
    g_assert_null(signature_check(public_key, "00000000000000000000000000000000", signature, NULL));
    g_assert_null(signature_check(public_key, MD5, signature + 2, NULL));
    g_assert_null(signature_check(public_key, MD5, "", NULL));
    g_assert_null(signature_check(private_key, MD5, signature, NULL));
    g_assert_null(signature_sign(public_key, MD5, &error));
    g_assert_nonnull(strstr(error->message, "not a private code-signing key"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_assert_true(signature_make_keys(&private_key, &public_key, NULL));
    g_test_add_func("/signature/forms", test_forms);
    g_test_add_func("/signature/windows-files", test_windows_files);
    g_test_add_func("/signature/refusals", test_refusals);
    return g_test_run();
}
