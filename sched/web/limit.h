/* How often passwords may be tried and accounts made, by pages and calls together. Each process
 * counts for itself. web.requests_per_second = 0 turns the limits off. */
#pragma once

#include "db/user.h"
#include "web/web.h"

/* Ask before checking a password or key, and note each wrong one. email is what the guess was for,
 * in any letter case, or "" for a key. */
bool limit_allows_guess(const struct web *web, const char *email);
void limit_note_wrong_guess(const struct web *web, const char *email);

bool limit_allows_signup(const struct web *web);
void limit_note_signup(const struct web *web);

/* Fails, with what to tell someone who is over a limit. */
bool limit_refuse(struct web *web, GError **error);

/* account_sign_in, within the limits. */
bool limit_sign_in(struct web *web, const char *email, const char *passwd_hash, struct user *user_r,
                   GError **error);
