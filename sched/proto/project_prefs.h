/* Reads an account's project preferences. */
#pragma once

#include "base/error.h"
#include "model/account.h"

/* xml is what goes between the <project_preferences> tags. Strings go in arena. */
bool project_prefs_parse(struct arena *arena, const char *xml, struct project_prefs *prefs_r,
                         GError **error);
