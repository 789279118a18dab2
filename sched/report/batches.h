/* Batches' progress and failures. */
#pragma once

#include "db/batch_state.h"
#include "db/batch_view.h"
#include "report/cell.h"

#define FAILURE_GROUPS 20 /* the most that are shown */

/* {"total", "ready", "running", "done", "failed", "cancelled"} */
json_t *batch_counts_json(const struct batch_view *batch);

/* Those, and what else batch_fields names. batch_columns has the few for a list. */
json_t *batch_json(const struct batch_view *batch, int64_t now);
extern const struct column batch_fields[], batch_columns[];

/* An array of {"cause", "exit_status", "text", "tasks", "jobs", "example_job"}. */
json_t *batch_failures_json(struct arena *arena, FailureGroups groups);
