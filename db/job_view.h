/* Jobs as admins see them. Strings are in the given arena. */
#pragma once

#include "db/batch_state.h"
#include "model/progress.h"
#include "model/task.h"

/* One copy: as it was sent if host_id is set, and as it ended if has_result. */
struct copy_view {
    int64_t host_id, account_id, version_id;
    const char *host_name;
    int64_t sent_time;
    double avg_ncpus;
    bool on_host; /* it has a task, with this deadline and these flags */
    int64_t deadline;
    int flags;
    bool has_result;
    enum outcome outcome;
    int exit_status;
    int64_t end_time;
    double cpu_seconds, elapsed_seconds, peak_memory_bytes;
    struct span stderr_out;
};

struct job_view {
    int64_t id;
    struct job_text text;
    struct job_size size;
    struct progress progress;
    const char *batch, *app, *submitter;
    const char *trouble;      /* "" for none */
    struct copy_view *copies; /* one for each of progress.marks */
};

/* From one snapshot. Fails if there is no such job. */
bool db_job_view(struct db *db, struct arena *arena, const char *name, struct job_view *job_r,
                 GError **error);

typedef LIST(const char *) JobNames;

/* The jobs in this range that are done. Keep the range to some thousands. */
bool db_jobs_done(struct db *db, struct arena *arena, struct job_range range, JobNames *names_r,
                  GError **error);
