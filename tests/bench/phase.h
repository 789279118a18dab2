/* A stretch of load. Hosts wait in line for a connection, and join the back once answered. */
#pragma once

#include "client.h"

struct connection {
    struct http http;
    struct client *client; /* NULL while it is free */
    int asked;
    gint64 sent_us;
};

struct fleet {
    struct description description;
    GQueue line; /* of struct client */
    struct connection *connections;
    int connection_count, poller;
    GString *request;
};

/* With neither seconds nor tasks, each host makes one request. */
struct phase_plan {
    int jobs;       /* that each request asks for */
    double seconds; /* run for this long */
    long tasks;     /* or until so many have been taken, and all are reported */
};

/* Prints what happened as one line of JSON. */
void phase_run(struct fleet *fleet, struct phase_plan plan);
