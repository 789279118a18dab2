/* What the commands about accounts share. */
#pragma once

#include "db/user.h"
#include "tools/cli/cli.h"

/* The account that an argument names by address or id, or an error. */
bool user_named(const struct cli *cli, const char *argument, struct user *user_r, GError **error);

/* Without its keys. */
json_t *user_json(const struct user *user);
json_t *user_json_with_keys(const struct user *user);
