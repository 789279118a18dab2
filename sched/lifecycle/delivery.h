/* Putting a job's canonical outputs in PATH_RESULTS/JOB, and telling the app's assimilator.
 * Each step may be repeated after a crash. The caller holds the app's outputs_lock. */
#pragma once

#include "lifecycle/round.h"
#include "model/job_record.h"

/* The folder appears whole, but is durable only after delivery_sync. */
bool delivery_publish(struct arena *arena, const struct app *app, const struct job_record *job,
                      GError **error);

bool delivery_assimilate(const struct round *round, const struct app *app,
                         const struct job_record *job, GError **error);

/* Makes durable the folders of those jobs that have just become done. */
bool delivery_sync(struct arena *arena, const struct app *app, JobRecords jobs, GError **error);
