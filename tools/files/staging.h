/* Private folders under download/.incoming, in which submissions gather their inputs. A lock on
 * a folder shows that its submission lives. */
#pragma once

#include "tools/cli/cli.h"

/* Returns NULL on failure. */
struct staging *staging_new(const struct cli *cli, GError **error);
const char *staging_folder(const struct staging *staging);

/* Frees the handle, and leaves the folder to the next sweep. */
void staging_release(struct staging *staging);

/* Removes every folder that nobody holds. */
void staging_sweep(const struct cli *cli);
