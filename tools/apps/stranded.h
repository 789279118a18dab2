/* Warnings about jobs that a change of versions leaves with no host to run them. */
#pragma once

#include "tools/cli/cli.h"

/* Compares the versions that may be sent now, by cli->catalog, with those before. */
bool stranded_warn(const struct cli *cli, const struct catalog *before, GError **error);
