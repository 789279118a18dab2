/* The browser's one cookie. It is a random token that stands for a session once its visitor has
 * signed in, and from which the token in each form is derived. */
#pragma once

#include "db/user.h"
#include "web/web.h"

#define FORM_TOKEN_FIELD "form_token"

/* Fills web->visitor. */
bool session_resume(struct web *web, GError **error);

/* Signs the browser in under a new token. `user` is the account as it was when its password or key
 * was checked; if its access has changed since, this fails. */
bool session_start(struct web *web, const struct user *user, GError **error);

bool session_end(struct web *web, GError **error);

/* Redirects to the sign-in page, which with come_back leads here again. Returns true. */
bool session_ask_to_sign_in(struct web *web, bool come_back);

/* Gives the browser a cookie if it has none. */
const char *session_form_token(struct web *web);

/* Whether what was posted comes from a form that this browser got here. */
bool session_made_form(struct web *web);
