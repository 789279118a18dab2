/* Reads a list of jobs, as JSON Lines or CSV, from a stream and in constant memory. */
#pragma once

#include "base/error.h"
#include "model/job.h"

#include <stdio.h>

#define JOB_LIST_MAX_LINE_BYTES (4 << 20)

/* What the app asks of its jobs. */
struct job_rules {
    size_t inputs;    /* at most JOB_MAX_INPUTS */
    bool for_windows; /* see job_args_append */
};

/* A job that has passed every check. It lasts until the call that takes it returns. */
struct listed_job {
    int64_t line;
    const char *name, *args;
    const char *const *inputs; /* paths as they were written */
    size_t input_count;
    struct job_size size; /* 0 where the list is silent */
};

typedef bool job_taker(const struct listed_job *job, void *context, GError **error);

/* Calls take for each job in turn. Stops at the first error, its own or take's, and begins that
 * message with "line N: ". */
bool job_list_read(FILE *stream, struct job_rules rules, job_taker *take, void *context,
                   GError **error);

/* Sets the field of size that key names: "fpops", "memory" or "disk". */
bool job_size_parse(struct job_size *size, const char *key, const char *text, GError **error);
