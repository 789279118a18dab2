/* The first steps of a project in cli->dir: what `tender init` and `tender restore` share. */
#pragma once

#include "tools/cli/cli.h"

/* Takes a list of "section.key=value" that ends in NULL, or is NULL. */
bool new_project_assign(struct arena *arena, const char *const *list, struct settings *settings,
                        GError **error);

/* Makes the folder, and run/ in it. Refuses one that holds anything. */
bool new_project_claim(const struct cli *cli, GError **error);

/* If the project is to have a MariaDB of its own, makes its empty database. */
bool new_project_make_database(const struct cli *cli, const struct settings *settings,
                               GError **error);

/* For a claimed folder: stops whatever was started, and empties it. */
void new_project_abandon(struct cli *cli);

/* Makes the folder a project, durably: PATH_WAITING_SETTINGS becomes PATH_SETTINGS. */
bool new_project_finish(const struct cli *cli, GError **error);
