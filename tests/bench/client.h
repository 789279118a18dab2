/* Simulated hosts, as cheap as they can be. Each runs one app version, finishes its tasks at once,
 * and reports them until they are acknowledged. */
#pragma once

#include "http.h"

/* What all hosts say about themselves, cut from a recorded request. */
struct description {
    char *before_name, *after_name; /* around the host's own name and ID */
    bool gpu;                       /* whether they ask for GPU tasks */
};

struct client {
    int number;
    char *authenticator;
    long host_id, rpc_seqno;
    char *code_sign_key; /* the whole element, once it has come */
    GString *version;    /* the last <app_version> that came */
    GString *identity;   /* its platform, number and class, as a result has them */
    GPtrArray *tasks;
};

struct outcome {
    int tasks, acks;
    bool refused; /* the project is down, or this is no reply */
};

/* `jobs` is the most that a host will ask for at once. */
void description_read(const char *path, int jobs, bool gpu, struct description *description_r);
void description_clear(struct description *description);

/* `line` is "AUTHENTICATOR", or "AUTHENTICATOR HOST_ID RPC_SEQNO" for a host that the server knows.
 */
void client_start(struct client *client, int number, const char *line);
void client_clear(struct client *client);

/* Reports every task and asks for `jobs` more. */
void client_write_request(struct client *client, const struct description *description, int jobs,
                          GString *xml);

struct outcome client_take_reply(struct client *client, const char *reply);

/* Says on standard error why a reply has no work. */
void client_print_message(const char *reply);
