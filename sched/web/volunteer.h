/* What the pages about one's own account share. */
#pragma once

#include "account/account.h"
#include "proto/project_prefs.h"
#include "web/form.h"

/* The account of whoever is signed in. */
bool volunteer_read(struct web *web, struct user *user_r, GError **error);

/* Makes a change to it in which `edit` is given web. */
bool volunteer_edit(struct web *web, bool (*edit)(struct user *user, void *web, GError **error),
                    GError **error);

/* The account that this address and the posted `password` open, within the limit on guesses. */
bool volunteer_check_password(struct web *web, const char *email, struct user *user_r,
                              GError **error);

/* home, school, work, and any other that the account has preferences for. */
bool volunteer_venues(struct web *web, const struct user *user, Venues *venues_r, GError **error);

/* A <select> named `venue`. `none` stands for "". */
void volunteer_venue_choice(struct web *web, const char *label, const char *none, Venues venues,
                            const char *chosen);
