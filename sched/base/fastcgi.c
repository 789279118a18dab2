#include "base/fastcgi.h"

#include "base/service.h"

#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define ACCEPT_RETRY_MICROSECONDS 100000

struct server {
    int listener;
    fastcgi_handler *handle;
    void *context;
    GMutex lock;
    GCond idle;
    int handling;
    bool closed;
};

/* FCGX_OpenSocket exits on failure, and leaves a moment with no socket. */
static int listen_at(const char *path, GError **error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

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

static void *serve_requests(void *data)
{
    struct server *server = data;
    FCGX_Request request;

    FCGX_InitRequest(&request, server->listener, 0);
    for (;;) {
        int status = FCGX_Accept_r(&request);

        if (status < 0) {
            g_warning("cannot accept a request: %s", g_strerror(-status));
            g_usleep(ACCEPT_RETRY_MICROSECONDS);
        } else if (enter(server)) {
            server->handle(&request, server->context);
            FCGX_Finish_r(&request);
            leave(server);
        } else {
            FCGX_Free(&request, 1);
            return NULL;
        }
    }
}

bool fastcgi_serve(const char *socket_path, int threads, fastcgi_handler *handle, void *context,
                   GError **error)
{
    /* Static, because threads that wait for a request outlive this call. */
    static struct server server;

    if (FCGX_Init() != 0)
        return fail(error, ERROR_SYSTEM, "cannot start libfcgi");
    server.handle = handle;
    server.context = context;
    server.listener = listen_at(socket_path, error);
    if (server.listener < 0)
        return false;
    for (int i = 0; i < threads; i++)
        g_thread_unref(service_thread("request", serve_requests, &server));
    service_wait_for_stop();

    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&server.lock);
    server.closed = true;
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
