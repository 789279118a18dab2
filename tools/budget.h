/* What the `tender budget` commands share. */
#pragma once

#include "tools/version_select.h"

/* The GPU versions named by words, which is APP [NUMBER [PLATFORM[__CLASS]]] and ends in NULL.
 * Without a number they are those that are being sent; without an app, those of all apps. */
bool budget_select(const struct cli *cli, char **words, Versions *versions_r, GError **error);

/* An object that names the version and has the admin's pin and bounds, or else the class's pin. */
json_t *budget_version_json(struct arena *arena, const struct version *version);

/* null for a figure that is 0 or NAN because it is not set or not known. */
json_t *budget_figure(double value);
