#include "web/limit.h"

#include "base/throttle.h"

enum limit {
    GUESSES_FROM_ADDRESS,
    GUESSES_FOR_ACCOUNT,
    SIGNUPS_FROM_ADDRESS
};

/* An address may be a classroom, or an account manager that speaks for thousands. */
static const struct {
    int burst, interval_seconds;
} paces[] = {
    [GUESSES_FROM_ADDRESS] = {100, 1},
    [GUESSES_FOR_ACCOUNT] = {10, 30},
    [SIGNUPS_FROM_ADDRESS] = {50, 30},
};

static struct throttle *throttle_of(enum limit limit)
{
    static struct throttle *throttles[G_N_ELEMENTS(paces)];

    if (g_once_init_enter(&throttles[limit]))
        g_once_init_leave(&throttles[limit],
                          throttle_new(paces[limit].burst, paces[limit].interval_seconds));
    return throttles[limit];
}

static bool allows(const struct web *web, enum limit limit, const char *key)
{
    return !web->settings->web.requests_per_second || !*key ||
           throttle_allows(throttle_of(limit), key, g_get_monotonic_time());
}

static void note(const struct web *web, enum limit limit, const char *key)
{
    if (web->settings->web.requests_per_second)
        throttle_note(throttle_of(limit), key, g_get_monotonic_time());
}

static const char *account_key(const struct web *web, const char *email)
{
    return g_strstrip(arena_own(web->arena, g_ascii_strdown(email, -1), g_free));
}

bool limit_allows_guess(const struct web *web, const char *email)
{
    return allows(web, GUESSES_FROM_ADDRESS, web->address) &&
           allows(web, GUESSES_FOR_ACCOUNT, account_key(web, email));
}

void limit_note_wrong_guess(const struct web *web, const char *email)
{
    note(web, GUESSES_FROM_ADDRESS, web->address);
    note(web, GUESSES_FOR_ACCOUNT, account_key(web, email));
}

bool limit_allows_signup(const struct web *web)
{
    return allows(web, SIGNUPS_FROM_ADDRESS, web->address);
}

void limit_note_signup(const struct web *web)
{
    note(web, SIGNUPS_FROM_ADDRESS, web->address);
}
