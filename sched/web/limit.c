#include "web/limit.h"

#include "account/account.h"
#include "base/throttle.h"

enum limit {
    CHECKS_FROM_ADDRESS,
    GUESSES_FROM_ADDRESS,
    GUESSES_FOR_ACCOUNT,
    LAST_GUESSES_FROM_ADDRESS,
    SIGNUPS_FROM_ADDRESS
};

/* An address may be a classroom, or an account manager that speaks for thousands. */
static const struct {
    int burst, interval_seconds;
} paces[] = {
    /* Right passwords too, since each check keeps a thread and a CPU busy. */
    [CHECKS_FROM_ADDRESS] = {1000, 1},
    [GUESSES_FROM_ADDRESS] = {100, 1},
    [GUESSES_FOR_ACCOUNT] = {10, 30},
    /* For accounts whose own allowance has gone, so that a stranger cannot lock their owners out.
     */
    [LAST_GUESSES_FROM_ADDRESS] = {3, 600},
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
    if (web->settings->web.requests_per_second && *key)
        throttle_note(throttle_of(limit), key, g_get_monotonic_time());
}

bool limit_allows_guess(const struct web *web, const char *email)
{
    if (!allows(web, CHECKS_FROM_ADDRESS, web->address))
        return false;
    note(web, CHECKS_FROM_ADDRESS, web->address);
    return allows(web, GUESSES_FROM_ADDRESS, web->address) &&
           (allows(web, GUESSES_FOR_ACCOUNT, account_tidy_email(web->arena, email)) ||
            allows(web, LAST_GUESSES_FROM_ADDRESS, web->address));
}

void limit_note_wrong_guess(const struct web *web, const char *email)
{
    const char *account = account_tidy_email(web->arena, email);

    note(web, GUESSES_FROM_ADDRESS, web->address);
    if (allows(web, GUESSES_FOR_ACCOUNT, account))
        note(web, GUESSES_FOR_ACCOUNT, account);
    else
        note(web, LAST_GUESSES_FROM_ADDRESS, web->address);
}

bool limit_allows_signup(const struct web *web)
{
    return allows(web, SIGNUPS_FROM_ADDRESS, web->address);
}

void limit_note_signup(const struct web *web)
{
    note(web, SIGNUPS_FROM_ADDRESS, web->address);
}

bool limit_refuse(struct web *web, GError **error)
{
    web->status = HTTP_TOO_MANY;
    return fail(error, ERROR_INPUT, "there have been too many tries; wait a minute and try again");
}

bool limit_sign_in(struct web *web, const char *email, const char *passwd_hash, struct user *user_r,
                   GError **error)
{
    if (!limit_allows_guess(web, email))
        return limit_refuse(web, error);
    if (account_sign_in(web->db, web->arena, email, passwd_hash, user_r, error))
        return true;
    if (account_refused(*error, ACCOUNT_UNKNOWN) || account_refused(*error, ACCOUNT_WRONG_PASSWORD))
        limit_note_wrong_guess(web, email);
    return false;
}
