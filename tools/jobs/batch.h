/* What the commands that deal with batches share. */
#pragma once

#include "report/batches.h"
#include "report/problems.h"
#include "tools/cli/output.h"

/* Without its running jobs. Fails if there is none of this name. */
bool batch_find(const struct cli *cli, const char *name, struct batch_view *batch_r,
                GError **error);

bool batch_parse_priority(const char *text, int *priority_r, GError **error);

/* Prints the array of batch_problems under a heading, unless it is empty. */
void batch_show_problems(const json_t *problems);

/* Prints one batch's problems as warnings. */
void batch_warn_if_stuck(const struct cli *cli, const char *name);
