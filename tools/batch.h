/* What the commands that deal with batches share. */
#pragma once

#include "db/batch_view.h"
#include "tools/cli.h"

/* Without its running jobs. Fails if there is none of this name. */
bool batch_find(const struct cli *cli, const char *name, struct batch_view *batch_r,
                GError **error);

bool batch_parse_priority(const char *text, int *priority_r, GError **error);

/* {"total", "ready", "running", "done", "failed", "cancelled"} */
json_t *batch_counts_json(const struct batch_view *batch);

/* What holds up jobs of these batches: an array of {"batch", "cause", "message"}, in which the
 * cause is "paused", "no_version", "no_host" or "trouble". Returns NULL on failure. */
json_t *batch_problems(const struct cli *cli, const struct batch_view *batches, size_t count,
                       GError **error);

/* Prints such an array under a heading, unless it is empty. */
void batch_show_problems(const json_t *problems);

/* Prints one batch's problems as warnings. */
void batch_warn_if_stuck(const struct cli *cli, const char *name);
