/* What the `tender budget` commands share. */
#pragma once

#include "report/fleet.h"
#include "tools/apps/version_select.h"

/* The GPU versions named by words, which is APP [NUMBER [PLATFORM[__CLASS]]] and ends in NULL.
 * Without a number they are those that are being sent; without an app, those of all apps. */
bool budget_select(const struct cli *cli, char **words, Versions *versions_r, GError **error);
