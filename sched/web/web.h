/* One request to tender-web: how a route is declared, what it is given, and how it answers.
 * web/page.h adds HTML. Every path here is relative to the project's URL. */
#pragma once

#include "db/db.h"
#include "db/session.h"
#include "model/catalog.h"

#include <jansson.h>

enum http_status {
    HTTP_OK = 200,
    HTTP_SEE_OTHER = 303,
    HTTP_BAD_REQUEST = 400,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_BAD_METHOD = 405,
    HTTP_TOO_MANY = 429,
    HTTP_FAULT = 500,
    HTTP_UNAVAILABLE = 503,
};

struct web {
    struct arena *arena;           /* lasts as long as the request */
    struct db *db;                 /* an open transaction is rolled back afterwards */
    const struct catalog *catalog; /* current; but see route.without_db */
    const struct settings *settings;
    const struct route *route; /* NULL if none matches */
    const char *path;
    int64_t id;          /* the number that stood for '#' in the route's path */
    const char *rest;    /* the text that stood for '*' */
    const char *address; /* the client's */
    int64_t now;
    struct visitor visitor; /* its id is 0 unless someone is signed in */

    const char *problem; /* why the form that was posted is shown again, or NULL */

    enum http_status status;
    GString *body;

    /* The rest is for the functions here and in page.h, session.h and limit.h. */
    char **environment;
    GHashTable *params;
    GString *headers;
    const char *type, *title, *cookie;
    bool cacheable;
    LIST(const char *) assets;
};

/* A false return discards the body. ERROR_INPUT is then answered with 400 and its message, a
 * database that is down or busy with 503, and the rest with 500 and a line in the log. A POST
 * that is refused is answered by its route's GET handler, if there is one: see form.h. */
typedef bool web_handler(struct web *web, GError **error);

enum access {
    ACCESS_SIGNED_IN, /* others are led to sign in, and then back */
    ACCESS_ADMIN,
    ACCESS_PUBLIC,
};

struct route {
    /* Such as "status". It may hold one '#' for a number above 0, or end in '*' for any text. */
    const char *path;
    enum access access;
    web_handler *get, *post; /* for browsers; a POST must come from a form made by html_form */
    /* For programs, in place of those: public, by either method, and blind to cookies. */
    web_handler *call;
    /* If set, it writes the answer to a failure. web->status is set already, and may be changed. */
    void (*failed)(struct web *web, const GError *error);
    /* A call that runs when the database is down. db and catalog are NULL. */
    bool without_db;
    /* Its post or call may run bcrypt, and so waits in a line of its own. */
    bool hashes_password;
    /* Its label in the navigation, if any. Admins' routes get a row of their own. */
    const char *menu;
    int menu_order;
};

/* In any file of sched/web: ROUTE(host, .path = "hosts/#", .get = show_host); */
#define ROUTE(id, ...)                                                                             \
    static const struct route id##_route = {__VA_ARGS__};                                          \
    __attribute__((constructor)) static void id##_register(void)                                   \
    {                                                                                              \
        route_register(&id##_route);                                                               \
    }                                                                                              \
    extern int id##_declared

void route_register(const struct route *route);

/* A value from the query or the posted form, decoded, or "" if there is none. It may be any bytes
 * but NUL. Of a name that repeats, the last counts. */
const char *web_param(const struct web *web, const char *name);
bool web_has_param(const struct web *web, const char *name);
int64_t web_param_int(const struct web *web,
                      const char *name); /* 0 unless it is a number above 0 */

/* One of the fastcgi_params of deploy/nginx.conf.in, or "". */
const char *web_variable(const struct web *web, const char *name);

/* The functions below that return bool return true, so that a handler can end with one. */

/* Appends to the body as printf would, with every argument escaped for HTML and XML. Attribute
 * values must be in quotes. Bytes that are not UTF-8 are replaced when the answer is sent. */
void markup(struct web *web, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Says what web->body holds. It is "text/plain" unless this or page_begin is called. */
#define TYPE_XML "text/xml; charset=utf-8"
#define TYPE_TEXT "text/plain; charset=utf-8"
bool web_answer(struct web *web, const char *type);
bool web_redirect(struct web *web, const char *path);

/* Adds a header line. Control characters in it are replaced. */
void web_header(struct web *web, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Without this, no answer is cached. Never for what depends on who asks. */
void web_allow_caching(struct web *web, int seconds);
