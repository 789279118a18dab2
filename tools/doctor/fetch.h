/* One HTTP request, made with the library and the options that BOINC clients use. */
#pragma once

#include "base/arena.h"
#include "base/text.h"

#include <curl/curl.h>

struct fetch {
    const char *url;
    const char *ca_file; /* NULL for the system's CAs */
    struct span body;    /* is posted, if it has any bytes */
    /* Asks for leave to post this many bytes, and sends none. Status 100 means that it was given.
     */
    int64_t announced_bytes;
    /* If set, takes the reply's body in place of `text`. Returning false ends the transfer. */
    bool (*take)(void *context, struct span bytes);
    void *context;
};

struct fetched {
    CURLcode code;
    const char
        *trouble; /* NULL after a whole reply with status 2xx, and otherwise what went wrong */
    long status;
    const char *text;      /* the start of the body */
    const char *final_url; /* after redirects */
    bool post_dropped;     /* by a redirect */
    int64_t date;          /* the server's clock, and the end of its certificate; 0 if unknown */
    int64_t certified_until;
};

/* Strings go in arena. */
struct fetched fetch(struct arena *arena, struct fetch request);
