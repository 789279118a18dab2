/* What past results and tasks in flight share. */
#pragma once

#include "model/task.h"
#include "tools/import/import.h"

/* Sets the task's version and what it took of CPUs and GPUs, as far as the plan class tells.
 * version is NULL for an anonymous platform's, or one that was not carried over. */
void import_task_usage(const struct version *version, struct task *task);
