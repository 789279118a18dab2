/* The terms of use to which a new volunteer must agree. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/layout.h"
#include "model/settings.h"

#define TERMS_MAX_BYTES 65000
#define TERMS_TOO_LONG PATH_TERMS " is over the 64 KB that clients take; shorten it"

/* The text of PATH_TERMS in the project's folder, as plain UTF-8 with LF line ends. It is "" if
 * there is no such file, and NULL if it cannot be read or is too long for clients. */
const char *terms_read(struct arena *arena, const char *dir, GError **error);

/* For a service: the same, if anyone may sign up now. Otherwise it is NULL, with
 * ACCOUNT_SIGNUP_CLOSED. Terms that cannot be read close sign-up, and are logged. */
const char *terms_for_sign_up(struct arena *arena, const struct settings *settings, GError **error);
