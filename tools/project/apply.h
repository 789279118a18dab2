/* Putting tender.conf and plan_class_spec.xml into effect: what init, up and reload share. */
#pragma once

#include "tools/cli/cli.h"

/* Checks both files, and changes nothing if either is broken. Then writes the files in run/,
 * brings the database up to date, and tells the parts that run. With serve, starts the project if
 * it is down. Sets cli->db and cli->catalog. */
bool apply_project(struct cli *cli, bool serve, GError **error);

/* The same for a folder that this command has claimed, with the settings in the file of this name.
 */
bool apply_new(struct cli *cli, const char *settings_file, GError **error);

/* Brings the project up. If it is up, migrates it and starts each of Tender's services anew. */
bool apply_restart(struct cli *cli, GError **error);

/* Stops every part, and gives whether any ran. */
bool apply_down(const struct cli *cli, bool *ran_r, GError **error);
