/* Reads and writes an account's project preferences. */
#pragma once

#include "base/error.h"
#include "model/account.h"

/* xml is what goes between the <project_preferences> tags. Strings go in arena. */
bool project_prefs_parse(struct arena *arena, const char *xml, struct project_prefs *prefs_r,
                         GError **error);

/* The tag that names one of the only apps wanted. It repeats. */
#define PREFS_APP_TAG "app_name"

/* Appends prefs->values, with the tags that the client reads at the top and the rest in
 * <project_specific>. The other members are not looked at. */
void project_prefs_write(GString *xml, const struct project_prefs *prefs);
