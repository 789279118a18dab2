/* Jobs, their copies, and the queues in which unsent copies wait. The enums' numbers are stored. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

/* A task is one copy of a job. Its id holds both, so a job's tasks are one range of ids. */
#define JOB_MAX_COPIES 1000

static inline int64_t task_id_of(int64_t job_id, int copy)
{
    return job_id * JOB_MAX_COPIES + copy;
}

static inline int64_t task_job_id(int64_t task_id)
{
    return task_id / JOB_MAX_COPIES;
}

static inline int task_copy(int64_t task_id)
{
    return (int)(task_id % JOB_MAX_COPIES);
}

#define JOB_MAX_ARGS_BYTES 60000
#define JOB_MAX_INPUTS 500
#define JOB_MAX_FIGURE 1e30 /* for each member of a job_size */

enum job_state {
    JOB_OPEN = 0,
    JOB_DONE = 1,
    JOB_FAILED = 2,
    JOB_CANCELLED = 3,
};

struct job_size {
    double fpops, memory_bytes, disk_bytes;
};

/* Jobs of one class differ by less than a fifth in memory, a factor of 2 in disk and 8 in work. */
int job_size_class(struct job_size size);

/* Within one submitter and priority, a higher kind goes first. */
enum queue_kind {
    QUEUE_FRESH = 0,   /* copy 0 of jobs that no host has seen */
    QUEUE_STARTED = 1, /* replicas and retries */
    QUEUE_SPARE = 2,   /* extra copies of a batch's last jobs, only for fast and reliable hosts */
};

/* What a client needs to run a job. */
struct job_text {
    const char *name, *args;
    const char *inputs; /* a line from job_inputs_append for each */
};

/* An input is named by the SHA-256 of its contents, and is stored at download/XX/NAME, where XX is
 * the start of the name. If gzipped_bytes is above 0, NAME.gz lies beside it. */
struct job_input {
    char name[65], md5[33];
    int64_t bytes, gzipped_bytes;
};

void job_inputs_append(GString *inputs, const struct job_input *input);

/* Reads the line at *inputs and moves past it. Returns false at the end. */
bool job_inputs_next(const char **inputs, struct job_input *input_r);

/* Its path under download/. */
const char *job_input_path(struct arena *arena, const char *name);

/* Whether a file name has the form of an input's. */
bool job_input_is_name(const char *name);
