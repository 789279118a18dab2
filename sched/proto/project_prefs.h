/* Reads an account's project preferences. proto/prefs_editor.h changes them. */
#pragma once

#include "base/error.h"
#include "model/account.h"

/* xml is what goes between the <project_preferences> tags. It gives the set of the <venue> of that
 * name if there is one, and otherwise, as for "", the default set. Strings go in arena. */
bool project_prefs_parse(struct arena *arena, const char *xml, const char *venue,
                         struct project_prefs *prefs_r, GError **error);

/* Adds the name of each venue that has a set of its own. */
typedef LIST(const char *) Venues;
bool project_prefs_venues(struct arena *arena, const char *xml, Venues *venues, GError **error);

#define PREFS_APP_TAG "app_name" /* one of the only apps wanted; it repeats */
#define PREFS_BETA_TAG "allow_beta_work"
#define PREFS_SHARE_TAG "resource_share"
#define PREFS_SPECIFIC_TAG "project_specific"
