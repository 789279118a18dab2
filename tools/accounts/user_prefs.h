/* An account's project preferences, from the options of `tender user add` and `set`. */
#pragma once

#include "db/user.h"
#include "tools/cli/cli.h"

extern const GOptionEntry user_options[];

/* Changes the account's name and prefs_xml as the options say. */
bool user_options_apply(const struct cli *cli, struct user *user, GError **error);
