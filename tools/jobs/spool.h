/* Checked jobs that wait in a nameless file between the two passes of `tender submit`. */
#pragma once

#include "base/error.h"
#include "model/job.h"

#include <stdio.h>

struct spooled_job {
    int64_t line;
    struct job_text text;
    struct job_size size;
};

/* In the given folder. Close it with fclose. Returns NULL on failure. */
FILE *spool_open(const char *folder, GError **error);

bool spool_write(FILE *spool, const struct spooled_job *job, GError **error);
bool spool_rewind(FILE *spool, GError **error);

/* The caller counts what it wrote: reading past the end is an error. */
bool spool_read(FILE *spool, struct arena *arena, struct spooled_job *job_r, GError **error);
