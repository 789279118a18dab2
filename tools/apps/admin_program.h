/* A validator or assimilator that an admin names. */
#pragma once

#include "tools/cli/cli.h"

/* Checks that the services can run the file, and gives the path to store: a whole one or, for a
 * file in the project's folder, one from there. */
bool admin_program_take(const struct cli *cli, const char *path, const char **program_r,
                        GError **error);
