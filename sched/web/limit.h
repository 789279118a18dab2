/* How often passwords may be tried and accounts made, by pages and calls together. Each process
 * counts for itself. web.requests_per_second = 0 turns the limits off. */
#pragma once

#include "web/web.h"

/* Ask before checking a password or key, and note each wrong one. email is what the guess was for,
 * in any letter case, or "" for a key. */
bool limit_allows_guess(const struct web *web, const char *email);
void limit_note_wrong_guess(const struct web *web, const char *email);

bool limit_allows_signup(const struct web *web);
void limit_note_signup(const struct web *web);
