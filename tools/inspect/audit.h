/* What the parts of `tender audit` share. */
#pragma once

#include "db/audit.h"
#include "tools/cli/cli.h"

enum invariant {
    COPY_IN_ONE_PLACE,
    ROWS_HAVE_A_JOB,
    RESULT_IS_JUDGED,
    JOB_CAN_PROGRESS,
    ONE_CANONICAL,
    ENDED_JOB_IS_STOPPED,
    DEADLINE_IS_WATCHED,
    REPLICAS_ARE_APART,
    BATCH_COUNTS,
    INPUT_USES,
    INPUT_FILES,
    APP_FILES,
    UPLOADS_ARE_KEPT,
    RESULTS_ARE_WHOLE,
    INVARIANT_COUNT,
};

struct audit {
    struct cli *cli;  /* whose connection is in the snapshot */
    struct db *fresh; /* files move on after the snapshot; this one sees whether rows have too */
    const struct catalog *catalog;
    struct audit_totals totals;
    GHashTable *input_uses; /* by name, as counted from jobs */
    int64_t jobs, results_taken;
    int64_t breaches[INVARIANT_COUNT];
    json_t *examples[INVARIANT_COUNT];
};

void audit_breach(struct audit *audit, enum invariant invariant, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Sets a job against the rows that refer to it, and fills in its copies from them. */
void audit_job(struct audit *audit, struct job_record *job, const struct app *app, JobRows rows);

/* After audit_job. Also counts its inputs. */
bool audit_job_files(struct audit *audit, struct arena *arena, const struct job_record *job,
                     const struct app *app, GError **error);

/* After every job. */
bool audit_inputs(struct audit *audit, GError **error);
void audit_app_files(struct audit *audit);
