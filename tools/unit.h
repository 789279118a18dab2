/* A project's systemd unit, tender@NAME. */
#pragma once

#include "tools/cli.h"

/* The unit's name, or NULL unless systemd runs here and the project lies where the unit looks. */
const char *unit_of(const struct cli *cli);

/* Has systemd start a project that is down and whose unit is enabled, since one started by hand
 * would run outside the unit's limits, and unwatched. Does nothing to any other. */
bool unit_start_if_enabled(const struct cli *cli, GError **error);
