/* Why something may not be done to an account. The message is a phrase fit for the volunteer. */
#pragma once

#include "base/error.h"

#define ACCOUNT_ERROR (g_quark_from_static_string("tender-account"))

enum account_refusal {
    ACCOUNT_BAD_ADDRESS,
    ACCOUNT_BAD_NAME,
    ACCOUNT_BAD_PASSWORD, /* a new one, or a hash that has not the form of one */
    ACCOUNT_BAD_VENUE,
    ACCOUNT_ADDRESS_TAKEN,
    ACCOUNT_UNKNOWN,
    ACCOUNT_WRONG_PASSWORD,
    ACCOUNT_BANNED,
    ACCOUNT_SIGNUP_CLOSED,
    ACCOUNT_CHANGED, /* since its password or key was checked */
};

#define ACCOUNT_BANNED_TEXT "this account has been banned by the project"

/* Sets error and is false. */
#define account_refuse(error, why, ...) (g_set_error(error, ACCOUNT_ERROR, why, __VA_ARGS__), false)

static inline bool account_refused(const GError *error, enum account_refusal why)
{
    return g_error_matches(error, ACCOUNT_ERROR, (int)why);
}
