/* Tasks that a host has from the project that this one was restored from, and of which no record is
 * left. See model/restoration.h. */
#pragma once

#include "model/visit.h"

/* Whether a task that is not on record for its host is one. Others are a cloned host's. */
bool orphan_is_named(const struct visit *visit, const char *task_name);

/* The name by which the host is to know the job of a task: the job's own, unless the host may have
 * another job of that name. A client keeps the first command line and inputs that a name brings. */
const char *orphan_safe_job_name(const struct visit *visit, const struct task *task,
                                 const char *job_name);
