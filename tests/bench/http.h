/* A kept-alive HTTP connection with one POST in flight. Any fault ends the program. */
#pragma once

#include <glib.h>
#include <netdb.h>
#include <stdbool.h>

struct server {
    struct addrinfo *address;
    char *head; /* of a request, up to the value of Content-Length */
};

struct http {
    const struct server *server;
    int poller; /* the epoll descriptor, whose events point to `owner` */
    void *owner;
    int socket; /* -1 while there is none */
    GString *input;
};

G_GNUC_NORETURN void die(const char *format, ...) G_GNUC_PRINTF(1, 2);

void server_find(const char *url, struct server *server_r);
void server_clear(struct server *server);

void http_post(struct http *http, const GString *body);

/* Reads what has come. Returns the answer's body once it is whole, and until then NULL. */
const char *http_read(struct http *http);

/* The next post connects again. */
void http_close(struct http *http);
