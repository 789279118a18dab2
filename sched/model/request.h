/* A scheduler request. Strings and numbers obey the rule in model/host.h; an exit status may
 * be negative. Spans are the client's own bytes and point into the body. */
#pragma once

#include "base/text.h"
#include "model/host.h"

#define CLIENT_STATE_UPLOADED 5

struct report {
    const char *name;
    int client_state, exit_status;
    double cpu_seconds, elapsed_seconds, peak_memory_bytes;
    const char *platform, *plan_class;
    int version_number;
    struct span stderr_out; /* everything between the two tags */
};

/* An app version as the client holds it now, after any app_config.xml. */
struct client_version {
    const char *app_name, *platform, *plan_class;
    int number;
    double avg_ncpus, flops;
    const char *gpu_type; /* "" for the CPU */
    double gpus;
};

/* A task that the client has and does not report yet. */
struct held_task {
    const char *name;
    int version_index; /* into request.versions, or -1 */
};

struct trickle {
    const char *task_name;
    int64_t time;
    struct span body;
};

struct request {
    const char *authenticator;
    const char *cross_project_id; /* the oldest that the client knows for this address, or "" */
    int64_t host_id, rpc_seqno;
    bool no_new_work;
    const char *code_sign_key; /* without outer white space */
    double client_time;
    struct host host;
    LIST(struct report) reports;
    LIST(struct client_version) versions;
    bool lists_held_tasks; /* whether <other_results> came at all */
    LIST(struct held_task) held;
    LIST(struct trickle) trickles;
    LIST(const char *) sticky_files;
};
