#include "web/server.h"

#include "account/refusal.h"
#include "base/clock.h"
#include "base/service.h"
#include "catalog/load.h"
#include "db/generation.h"
#include "proto/address.h"
#include "web/gate.h"
#include "web/layout.h"
#include "web/page.h"
#include "web/route.h"
#include "web/session.h"

#include <openssl/crypto.h>

#define DB_LOCK_SECONDS 3
#define DB_ANSWER_SECONDS 10
#define SPARE_THREADS 2
#define TURN_PATIENCE_SECONDS 1
#define PASSWORDS_WAITING 32
#define PASSWORD_PATIENCE_SECONDS 5
#define RETRY_SECONDS 30
#define MAX_FORM_BYTES 65536
#define MAX_PARAMS 1000
#define CONTENT_POLICY                                                                             \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "                    \
    "connect-src 'self'; form-action 'self'; base-uri 'self'; frame-ancestors 'none'"

struct server {
    const struct settings *settings; /* as at the start */
    GAsyncQueue *idle_dbs;           /* one for each turn; the last used comes first */
    struct gate turns;               /* at the database */
    struct gate passwords;           /* comes first, so that those who wait at it hold no turn */
    GMutex lock;                     /* for the rest */
    struct catalog *catalog;
    struct trouble database;
};

/* However many people sign in, half of the CPUs and of the turns are left for the rest. */
static int password_seats(const struct settings *settings)
{
    return MAX(1, MIN((int)g_get_num_processors(), settings->web.threads) / 2);
}

int server_threads(const struct settings *settings)
{
    return settings->web.threads + password_seats(settings) + PASSWORDS_WAITING + SPARE_THREADS;
}

struct server *server_new(const struct settings *settings)
{
    struct server *server = g_new0(struct server, 1);

    server->settings = settings;
    server->idle_dbs = g_async_queue_new_full((GDestroyNotify)db_free);
    server->turns = (struct gate){.seats = settings->web.threads,
                                  .max_waiting = G_MAXINT,
                                  .patience_seconds = TURN_PATIENCE_SECONDS};
    server->passwords = (struct gate){.seats = password_seats(settings),
                                      .max_waiting = PASSWORDS_WAITING,
                                      .patience_seconds = PASSWORD_PATIENCE_SECONDS};
    for (int i = 0; i < settings->web.threads; i++) {
        struct db *db = db_new(settings, ".");

        db_set_patience(db, DB_LOCK_SECONDS, DB_ANSWER_SECONDS);
        g_async_queue_push(server->idle_dbs, db);
    }
    return server;
}

void server_free(struct server *server)
{
    g_async_queue_unref(server->idle_dbs);
    g_clear_pointer(&server->catalog, catalog_unref);
    g_free(server);
}

/* The first statement of a request is the one to find that an idle connection has been closed. */
static bool read_generations(struct db *db, struct generations *generations_r, GError **error)
{
    gint64 start_us = g_get_monotonic_time();

    if (db_read_generations(db, generations_r, error))
        return true;
    if (g_get_monotonic_time() - start_us > G_TIME_SPAN_SECOND)
        return false;
    g_clear_error(error);
    db_rollback(db);
    return db_read_generations(db, generations_r, error);
}

static bool find_catalog(struct server *server, struct web *web, GError **error)
{
    struct generations generations;
    bool answers = read_generations(web->db, &generations, error);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&server->lock);

    service_note_trouble(&server->database, *error);
    if (!answers)
        return false;
    if (!server->catalog || server->catalog->generation < generations.catalog) {
        struct catalog *catalog = catalog_load(web->db, ".", error);

        if (!catalog)
            return false;
        g_clear_pointer(&server->catalog, catalog_unref);
        server->catalog = catalog;
    }
    web->catalog =
        arena_own(web->arena, catalog_ref(server->catalog), (GDestroyNotify)catalog_unref);
    web->settings = &web->catalog->settings;
    return true;
}

/* g_uri_parse_params would refuse a name without a value, and an old client's Latin-1. */
static bool add_params(struct web *web, const char *encoded, GError **error)
{
    g_auto(GStrv) pairs = g_strsplit(encoded, "&", MAX_PARAMS + 1);

    if (g_strv_length(pairs) > MAX_PARAMS)
        return fail(error, ERROR_INPUT, "The request has over %d values.", MAX_PARAMS);
    for (char **pair = pairs; *pair; pair++) {
        char *end = strchrnul(g_strdelimit(*pair, "+", ' '), '=');
        g_autofree char *name = g_uri_unescape_segment(*pair, end, NULL);
        g_autofree char *value = g_uri_unescape_string(*end ? end + 1 : end, NULL);

        if (!name || !value)
            return fail(error, ERROR_INPUT, "The request has a %% that stands for no character.");
        g_hash_table_insert(web->params, g_steal_pointer(&name), g_steal_pointer(&value));
    }
    return true;
}

static bool read_params(struct web *web, FCGX_Request *request, GError **error)
{
    int64_t length = MAX(fastcgi_content_length(request), 0);

    if (length > MAX_FORM_BYTES)
        return fail(error, ERROR_INPUT, "The form is over the limit of %d bytes.", MAX_FORM_BYTES);
    char *form = arena_alloc(web->arena, (size_t)length + 1);
    FCGX_GetStr(form, (int)length, request->in);
    return add_params(web, web_variable(web, "QUERY_STRING"), error) &&
           add_params(web, form, error);
}

static bool is_refusal(const GError *error)
{
    return error_is(error, ERROR_INPUT) || error->domain == ACCOUNT_ERROR;
}

static bool take_form(struct web *web, GError **error)
{
    if (!session_made_form(web))
        return page_refuse(web, HTTP_FORBIDDEN,
                           "The form is out of date, or came from another site. Allow cookies, go "
                           "back, reload the page and try again.");
    if (web->route->post(web, error))
        return true;
    if (!web->route->get || !is_refusal(*error))
        return false;
    web->problem = page_sentence(web, (*error)->message);
    if (web->status == HTTP_OK)
        web->status = HTTP_BAD_REQUEST;
    g_clear_error(error);
    db_rollback(web->db);
    return web->route->get(web, error);
}

static bool is_post(const struct web *web)
{
    return g_str_equal(web_variable(web, "REQUEST_METHOD"), "POST");
}

static bool run_page(struct web *web, GError **error)
{
    const struct route *route = web->route;
    bool posts = is_post(web);

    if (!session_resume(web, error))
        return false;
    if (!route)
        return page_not_found(web);
    if (posts ? !route->post : !route->get) {
        web_header(web, "Allow: %s", posts ? "GET" : "POST");
        return page_refuse(web, HTTP_BAD_METHOD, "This address takes no such request.");
    }
    if (!route_admits(route, &web->visitor))
        return web->visitor.id ? page_refuse(web, HTTP_FORBIDDEN, "This page is for admins.")
                               : session_ask_to_sign_in(web, !posts);
    return posts ? take_form(web, error) : route->get(web, error);
}

static bool run_with_db(struct server *server, struct web *web, GError **error)
{
    if (!gate_enter(&server->turns))
        return fail(error, ERROR_DB_BUSY, "every thread is waiting for the database");
    web->db = g_async_queue_pop(server->idle_dbs);
    bool done = find_catalog(server, web, error) &&
                (web->route && web->route->call ? web->route->call : run_page)(web, error);

    db_rollback(web->db);
    g_async_queue_push_front(server->idle_dbs, g_steal_pointer(&web->db));
    gate_leave(&server->turns);
    return done;
}

static bool run_with_password(struct server *server, struct web *web, GError **error)
{
    if (!gate_enter(&server->passwords)) {
        web->status = HTTP_TOO_MANY;
        return fail(error, ERROR_INPUT, "many people are signing in just now; try again shortly");
    }
    bool done = run_with_db(server, web, error);

    gate_leave(&server->passwords);
    return done;
}

static bool run(struct server *server, struct web *web, FCGX_Request *request, GError **error)
{
    const struct route *route = web->route;

    if (!read_params(web, request, error))
        return false;
    if (route && route->without_db)
        return route->call(web, error);
    if (route && route->hashes_password && (route->call || is_post(web)))
        return run_with_password(server, web, error);
    return run_with_db(server, web, error);
}

static void answer_failure(struct web *web, const GError *error)
{
    const char *message = page_sentence(web, error->message);

    g_string_truncate(web->body, 0);
    g_string_truncate(web->headers, 0);
    web->title = web->problem = NULL;
    web->cacheable = false;
    web->assets.count = 0;
    if (web->status != HTTP_TOO_MANY)
        web->status = HTTP_BAD_REQUEST;
    web_answer(web, TYPE_TEXT);
    if (error_is(error, ERROR_DB_DOWN) || error_is(error, ERROR_DB_BUSY)) {
        web->status = HTTP_UNAVAILABLE;
        message = "The project's database is not answering just now. Try again in a minute.";
        web_header(web, "Retry-After: %d", RETRY_SECONDS);
    } else if (!is_refusal(error)) {
        web->status = HTTP_FAULT;
        message = "Something went wrong on the server. The project's log has the details.";
        g_warning("%s: %s", web->path, error->message);
    }
    if (web->route && web->route->failed)
        web->route->failed(web, error);
    else if (web->route && web->route->call)
        g_string_append_printf(web->body, "%s\n", message);
    else
        page_refuse(web, web->status, message);
}

static const char *const status_names[] = {
    [HTTP_OK] = "OK",
    [HTTP_SEE_OTHER] = "See Other",
    [HTTP_BAD_REQUEST] = "Bad Request",
    [HTTP_FORBIDDEN] = "Forbidden",
    [HTTP_NOT_FOUND] = "Not Found",
    [HTTP_BAD_METHOD] = "Method Not Allowed",
    [HTTP_TOO_MANY] = "Too Many Requests",
    [HTTP_FAULT] = "Internal Server Error",
    [HTTP_UNAVAILABLE] = "Service Unavailable",
};

static void send_answer(struct web *web, FCGX_Request *request)
{
    if (web->title)
        layout_wrap(web);
    g_autofree char *body = g_utf8_make_valid(web->body->str, (gssize)web->body->len);

    /* nginx moves this into the request's line of its log. */
    if (web->visitor.id)
        web_header(web, "Log-Fields: \"account\":%ld", web->visitor.id);
    if (!web->cacheable)
        web_header(web, "Cache-Control: no-store");
    web_header(web, "Content-Security-Policy: " CONTENT_POLICY);
    /* An address may hold a key, so it is not passed on even to this site. */
    web_header(web, "Referrer-Policy: strict-origin");
    FCGX_FPrintF(request->out, "Status: %d %s\r\nContent-Type: %s\r\nContent-Length: %lu\r\n%s\r\n",
                 web->status, status_names[web->status], web->type, strlen(body),
                 web->headers->str);
    FCGX_PutS(body, request->out);
}

void server_handle(FCGX_Request *request, void *context)
{
    struct server *server = context;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GString) body = g_string_new(NULL);
    g_autoptr(GString) headers = g_string_new(NULL);
    g_autoptr(GHashTable) params = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GError) error = NULL;
    struct web web = {.arena = arena,
                      .settings = server->settings,
                      .now = clock_now(),
                      .status = HTTP_OK,
                      .body = body,
                      .environment = request->envp,
                      .params = params,
                      .headers = headers,
                      .type = TYPE_TEXT};
    const char *root = address_url_path(server->settings->project.url);
    const char *path = web_variable(&web, "DOCUMENT_URI");

    web.path = g_str_has_prefix(path, root) ? path + strlen(root) : path;
    web.address = web_variable(&web, "REMOTE_ADDR");
    route_match(&web);
    if (!run(server, &web, request, &error))
        answer_failure(&web, error);
    send_answer(&web, request);
    /* These threads outlive main, and OpenSSL's clean-up at exit expects none to hold its state. */
    OPENSSL_thread_stop();
}
