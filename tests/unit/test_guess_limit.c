/* The limit on wrong account keys. Only what no collision of hashes can upset is asserted. */
#include "rpc/guess_limit.h"

#include "base/arena.h"

static int guesses_allowed(struct guess_limit *limit, const char *address, int64_t now_us)
{
    int count = 0;

    for (; count < 1000 && guess_limit_allows(limit, address, "wrong", now_us); count++)
        guess_limit_note_wrong(limit, address, now_us);
    return count;
}

static void test_a_burst_then_one_a_second(void)
{
    g_autoptr(Arena) arena = arena_new();
    struct guess_limit *limit = arena_own(arena, guess_limit_new(), guess_limit_free);

    g_assert_cmpint(guesses_allowed(limit, "192.0.2.1", 0), ==, GUESS_LIMIT_BURST);
    g_assert_cmpint(guesses_allowed(limit, "192.0.2.1", 3 * G_TIME_SPAN_SECOND), ==, 3);
    g_assert_cmpint(guesses_allowed(limit, "192.0.2.1", G_TIME_SPAN_DAY), ==, GUESS_LIMIT_BURST);
    guess_limit_note_right(limit, "right");
    g_assert_true(guess_limit_allows(limit, "192.0.2.1", "right", G_TIME_SPAN_DAY));
}

static void test_a_network_is_one_address(void)
{
    g_autoptr(Arena) arena = arena_new();
    struct guess_limit *limit = arena_own(arena, guess_limit_new(), guess_limit_free);

    g_assert_cmpint(guesses_allowed(limit, "2001:db8::1", 0), ==, GUESS_LIMIT_BURST);
    g_assert_cmpint(guesses_allowed(limit, "2001:db8::5:2", 0), ==, 0);
    g_assert_true(guess_limit_allows(limit, "2001:db8:0:1::1", "wrong", 0) ||
                  guess_limit_allows(limit, "2001:db8:0:2::1", "wrong", 0));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/guess-limit/pace", test_a_burst_then_one_a_second);
    g_test_add_func("/guess-limit/networks", test_a_network_is_one_address);
    return g_test_run();
}
