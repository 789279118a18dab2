/* Random keys, and their comparison. */
#include "base/secret.h"

static void test_make(void)
{
    g_autoptr(Arena) arena = arena_new();
    const char *last = "", *hex;

    for (int i = 0; i < 100; i++) {
        g_assert_true(secret_make(arena, 16, &hex, NULL));
        g_assert_true(g_regex_match_simple("^[0-9a-f]{32}$", hex, 0, 0));
        g_assert_cmpstr(hex, !=, last);
        last = hex;
    }
}

static void test_equal(void)
{
    g_assert_true(secret_equal("abc", "abc"));
    g_assert_false(secret_equal("abd", "abc"));
    g_assert_false(secret_equal("ABC", "abc"));
    g_assert_false(secret_equal("ab", "abc"));
    g_assert_false(secret_equal("abcd", "abc"));
    g_assert_false(secret_equal("", "abc"));
    g_assert_false(secret_equal("abc", ""));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/secret/make", test_make);
    g_test_add_func("/secret/equal", test_equal);
    return g_test_run();
}
