/* A scheduler reply. */
#pragma once

#include "model/account.h"
#include "model/catalog.h"
#include "model/request.h"
#include "model/task.h"
#include "model/usage.h"

struct message {
    const char *text;
    bool notice; /* for the Notices tab, and not only the event log */
};

/* An app version with this host's figures. It may be sent without a task, to change them. */
struct offer {
    const struct version *version;
    struct usage usage;
    bool per_job; /* repeat the figures in each workunit, for clients that ignore an update */
};

struct assignment {
    struct task task;
    const struct offer *offer;
    struct job_text text;
    int64_t queue_id; /* from which it was claimed; 0 for a lost task that is sent again */
    bool first_copy;  /* that queue is a QUEUE_FRESH one */
    /* As the client is to see them, which for an anonymous platform is scaled to its flops. */
    double fpops_estimate, fpops_bound, memory_bytes, disk_bytes;
};

/* Why a resource that asked for work got none. */
struct no_work {
    const char *gpu_type; /* "" for the CPU */
    const char *reason;   /* one of the reply's messages */
    bool too_soon;        /* it was not looked into, so an earlier reason stands */
};

struct reply {
    LIST(struct message) messages;
    LIST(struct no_work) refusals;
    bool project_down;
    double request_delay, next_rpc_delay; /* 0 for none */
    const struct account *account;        /* NULL if the request was not recognised */
    int64_t host_id;
    bool host_id_is_new;
    int64_t host_create_time;
    const char *venue;
    struct credit host_credit;
    bool send_code_sign_key;
    LIST(const char *) resources_without_apps; /* "CPU", or a GPU type */
    LIST(const struct offer *) offers;         /* each version once */
    LIST(struct assignment) assignments;
    LIST(const char *) acks;
    LIST(const char *) aborts;
    LIST(const char *) aborts_if_unstarted;
    LIST(const char *) files_to_delete;
    bool trickles_taken;
    LIST(struct trickle) trickles;
};
