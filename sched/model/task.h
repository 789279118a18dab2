/* A task that was issued to a host, and how it ended. The enums' numbers are stored. */
#pragma once

#include "model/job.h"
#include "model/request.h"

/* Run time times each resource, in CPU-seconds. memory is the part by which the task's memory
 * exceeds that of its CPUs; gpu is already weighted. Their sum is what fair share counts. */
struct charge {
    double cpu, memory, gpu;
};

enum task_flag {
    TASK_OVERDUE = 1,   /* has a result of OUTCOME_TIMED_OUT, which a late report replaces */
    TASK_UNWANTED = 2,  /* its job has ended; the host is told not to start it */
    TASK_CANCELLED = 4, /* and nothing can come of it, so the host is told to abort it */
};

struct task {
    int64_t id;
    const char *name; /* see task_name_of; one that upstream sent keeps its name */
    int64_t host_id, account_id, app_id, version_id, batch_id, submitter_id;
    int64_t hr_class; /* of the host and version, if the app asks for homogeneity; otherwise 0 */
    int64_t nonce;    /* makes the names of its outputs unguessable */
    int64_t sent_time, deadline;
    int flags;
    double fpops, memory_bytes;
    const char *gpu_type;          /* "" for the CPU */
    double avg_ncpus, gpus, flops; /* as it was sent */
    int64_t budget_mark;           /* the CPU budget's own note on how it was sent */
    struct charge charge;          /* the estimate charged at issue */
};

enum outcome {
    OUTCOME_SUCCESS = 0,   /* so the client says; the outputs are still to be checked */
    OUTCOME_ERROR = 1,     /* the app or its files failed on the host */
    OUTCOME_ABORTED = 2,   /* by the volunteer, at our request, or unstarted at the deadline */
    OUTCOME_TIMED_OUT = 3, /* no report by the deadline */
    OUTCOME_LOST = 4,      /* the host no longer has it, and it could not be sent again */
};

struct result {
    struct task task;
    enum outcome outcome;
    /* NULL if no client reported it. Its times have been checked against the clock. */
    const struct report *report;
};

/* Why the life cycle should look at a job. */
enum event_kind {
    EVENT_ISSUED = 0, /* a task of an app with a quorum above 1 left a QUEUE_FRESH queue */
    EVENT_ENDED = 1,  /* a task has a result */
    EVENT_LATE = 2,   /* an overdue task's result was replaced by its report */
    EVENT_AGAIN = 3,  /* the life cycle's own reminder */
};

/* tag is that of the restore after which it is sent, or "". See model/restoration.h. */
const char *task_name_of(struct arena *arena, const char *job_name, int64_t task_id,
                         const char *tag);

/* An output's name on the client is "out_TASKID_NONCE_INDEX". */
const char *task_output_name(struct arena *arena, int64_t task_id, int64_t nonce, size_t index);

/* The task of such a name, or 0 if the name has another form. */
int64_t task_of_output(const char *name);

/* Where the output lies in a project's folder once it is whole and durable: upload/XXX/NAME.
 * Anything else that the upload service keeps there is called NAME.SOMETHING. */
const char *task_output_path(struct arena *arena, const char *name);
