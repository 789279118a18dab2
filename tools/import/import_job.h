/* One workunit as a job: its results become copies, with their outputs. */
#pragma once

#include "db/import.h"
#include "proto/old_text.h"
#include "tools/import/import.h"

/* A result that still matters: it is on a host, waits for a verdict, or is the canonical one. */
struct moved_copy {
    const struct old_result *old;
    int index;
    bool reported;
    struct old_document document; /* whose files are the app's outputs, in their order */
};

struct moved_job {
    const struct old_workunit *old;
    const struct app *app;
    struct old_document document;
    struct imported_job row;
    LIST(struct moved_copy) copies;
    struct moved_batch *batch;
};

/* Sets the job's state, marks and copies. Stores nothing, and fails with the reason why the
 * workunit cannot be converted. An open job with no copies gets a last mark of MARK_FIRST. */
bool moved_job_plan(const struct import *import, struct arena *arena, struct moved_job *job,
                    GError **error);

/* The rows that copies become. */
struct moved_rows {
    LIST(const struct task *) tasks, replicas;
    LIST(const struct result *) results;
};

/* For a job that has its id and batch: adds its copies to rows, and brings their outputs. */
bool moved_job_add_copies(const struct import *import, struct arena *arena, struct moved_job *job,
                          int64_t submitter_id, struct moved_rows *rows, GError **error);
