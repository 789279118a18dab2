/* What `tender init` makes, for `tender import-boinc` too. */
#pragma once

#include "tools/cli/cli.h"

/* Fills a claimed folder with keys, pages, settings and a database. The settings go in the file
 * of this name. Sets cli->db and cli->catalog. */
bool init_project(struct cli *cli, const struct settings *settings, const char *settings_file,
                  GError **error);
