#include "base/fastcgi.h"

#include "base/crash_point.h"
#include "base/service.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define ACCEPT_RETRY_MICROSECONDS 100000

struct server {
    int listener;
    atomic_int spare_threads; /* those without a connection */
    fastcgi_handler *handle;
    void *context;
    GMutex accepting; /* held by the one thread that watches the listener */
    GMutex lock;      /* for the rest */
    GCond idle;
    int handling;
    bool closed;
};

static void (*stop_hook)(void);

/* FCGX_OpenSocket exits on failure, and leaves a moment with no socket. */
int fastcgi_listen(const char *path, GError **error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    snprintf(address.sun_path, sizeof address.sun_path, "%s.new", path);
    unlink(address.sun_path);
    if (listener >= 0 && bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
        chmod(address.sun_path, 0600) == 0 && listen(listener, SOMAXCONN) == 0 &&
        rename(address.sun_path, path) == 0)
        return listener;
    fail_errno(error, "cannot listen on %s", path);
    if (listener >= 0)
        close(listener);
    return -1;
}

static bool is_listener(int descriptor)
{
    int listens = 0;

    getsockopt(descriptor, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){sizeof listens});
    return listens;
}

static bool enter(struct server *server)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&server->lock);

    server->handling += !server->closed;
    return !server->closed;
}

static void leave(struct server *server)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&server->lock);

    if (--server->handling == 0 && server->closed)
        g_cond_signal(&server->idle);
}

static bool await_connection(const struct server *server, int timeout_ms)
{
    return poll(&(struct pollfd){.fd = server->listener, .events = POLLIN}, 1, timeout_ms) > 0;
}

/* Returns a connection, having entered for it, or -1 once the server is closed. libfcgi's own
 * accept would take connections that a stopping process then drops, and drops any that is silent
 * for two seconds. */
static int accept_connection(struct server *server)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&server->accepting);

    while (enter(server)) {
        int connection = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC);
        int cause = errno;

        if (connection >= 0)
            return connection;
        leave(server);
        if (cause == EAGAIN) {
            await_connection(server, -1);
        } else {
            g_warning("cannot accept a request: %s", g_strerror(cause));
            g_usleep(ACCEPT_RETRY_MICROSECONDS);
        }
    }
    return -1;
}

/* libfcgi would take what is left of a body for the start of the connection's next request. */
static void skip_body(FCGX_Request *request)
{
    char unwanted[8192];

    while (FCGX_GetStr(unwanted, sizeof unwanted, request->in) == sizeof unwanted)
        continue;
}

static void serve_request(struct server *server, FCGX_Request *request)
{
    server->handle(request, server->context);
    if (request->keepConnection)
        skip_body(request);
    /* Kept connections must not starve those that wait for a thread. */
    if (server->spare_threads == 0 && await_connection(server, 0))
        request->keepConnection = false;
    FCGX_Finish_r(request);
    crash_point("after-reply");
}

/* A kept connection may be closed with a request unread: nginx then sends that on another. */
static void serve_connection(struct server *server, int connection)
{
    FCGX_Request request;

    /* With no listener of its own, FCGX_Accept_r fails when the connection ends. */
    FCGX_InitRequest(&request, -1, 0);
    request.ipcFd = connection;
    request.keepConnection = true;
    if (FCGX_Accept_r(&request) == 0)
        serve_request(server, &request);
    leave(server);
    while (request.ipcFd >= 0 && FCGX_Accept_r(&request) == 0 && enter(server)) {
        serve_request(server, &request);
        leave(server);
    }
    FCGX_Free(&request, true);
}

static void *serve_connections(void *data)
{
    struct server *server = data;

    for (int connection; (connection = accept_connection(server)) >= 0;) {
        server->spare_threads--;
        serve_connection(server, connection);
        server->spare_threads++;
    }
    return NULL;
}

void fastcgi_on_stop(void (*hook)(void))
{
    stop_hook = hook;
}

bool fastcgi_serve(const char *socket_path, int threads, fastcgi_handler *handle, void *context,
                   GError **error)
{
    /* Static, because threads that wait for a request outlive this call. */
    static struct server server;

    if (FCGX_Init() != 0)
        return fail(error, ERROR_SYSTEM, "cannot start libfcgi");
    server.spare_threads = threads;
    server.handle = handle;
    server.context = context;
    server.listener = is_listener(STDIN_FILENO) ? STDIN_FILENO : fastcgi_listen(socket_path, error);
    if (server.listener < 0)
        return false;
    for (int i = 0; i < threads; i++)
        g_thread_unref(service_thread("request", serve_connections, &server));
    service_wait_for_stop();

    g_mutex_lock(&server.lock);
    server.closed = true;
    g_mutex_unlock(&server.lock);
    if (stop_hook)
        stop_hook();

    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&server.lock);
    while (server.handling > 0)
        g_cond_wait(&server.idle, &server.lock);
    return true;
}

int64_t fastcgi_content_length(FCGX_Request *request)
{
    const char *text = FCGX_GetParam("CONTENT_LENGTH", request->envp);
    gint64 length;

    return text && g_ascii_string_to_signed(text, 10, 0, G_MAXINT64, &length, NULL) ? length : -1;
}

void fastcgi_answer(FCGX_Request *request, struct span xml)
{
    FCGX_FPrintF(request->out, "Content-Type: text/xml\r\nContent-Length: %lu\r\n\r\n", xml.length);
    FCGX_PutStr(xml.bytes, (int)xml.length, request->out);
}
