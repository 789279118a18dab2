/* A project's systemd unit, tender@NAME. */
#pragma once

#include "tools/cli/cli.h"

/* What to type to start a new project: by systemd if that can, and otherwise with `-C dir`. */
const char *unit_start_command(const struct cli *cli, const char *dir);

/* Has systemd start a project that is down and whose unit is enabled, since one started by hand
 * would run outside the unit's limits, and unwatched. Does nothing to any other. */
bool unit_start_if_enabled(const struct cli *cli, GError **error);
