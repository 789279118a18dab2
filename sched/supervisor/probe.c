#include "supervisor/probe.h"

#include "base/bell.h"
#include "base/descriptor.h"
#include "base/layout.h"
#include "base/patience.h"
#include "cache/sync.h"
#include "proto/address.h"
#include "supervisor/paths.h"

#include <fastcgi.h>
#include <fcntl.h>
#include <signal.h>

#define START_SECONDS 120
#define ANSWER_SECONDS 5
#define RELOAD_SECONDS 15
/* The supervisor leaves a part stopped for this long only after several failed starts. */
#define ABSENT_SECONDS 3

static GSocket *new_socket(GSocketAddress *address, GError **error)
{
    return g_socket_new(g_socket_address_get_family(address), G_SOCKET_TYPE_STREAM,
                        G_SOCKET_PROTOCOL_DEFAULT, error);
}

static GSocket *connect_to(GSocketAddress *address)
{
    g_autoptr(GSocket) socket = new_socket(address, NULL);

    if (!socket)
        return NULL;
    g_socket_set_timeout(socket, ANSWER_SECONDS);
    return g_socket_connect(socket, address, NULL, NULL) ? g_steal_pointer(&socket) : NULL;
}

static GSocket *connect_in(const char *dir, const char *name)
{
    g_auto(Descriptor) folder = open(dir, O_PATH | O_CLOEXEC);
    g_autofree char *short_dir = descriptor_path(folder);
    g_autofree char *path = g_build_filename(short_dir, name, NULL);
    g_autoptr(GSocketAddress) address = g_unix_socket_address_new(path);

    return connect_to(address);
}

bool probe_database_greets(const char *dir)
{
    g_autoptr(GSocket) socket = connect_in(dir, PATH_DB_SOCKET);
    char greeting[256];

    return socket && g_socket_receive(socket, greeting, sizeof greeting, NULL, NULL) > 0;
}

/* The socket is open before its service runs, so ask it for no values. libfcgi answers such a
 * record only once it has read past the contents, hence the padding. */
static bool fastcgi_answers(const char *dir, const char *name)
{
    g_autoptr(GSocket) socket = connect_in(dir, name);
    struct {
        FCGI_Header header;
        char padding[8];
    } record = {.header = {.version = FCGI_VERSION_1,
                           .type = FCGI_GET_VALUES,
                           .paddingLength = sizeof record.padding}};

    return socket && g_socket_send(socket, (char *)&record, sizeof record, NULL, NULL) > 0 &&
           g_socket_receive(socket, (char *)&record, sizeof record, NULL, NULL) > 0;
}

static gboolean same_port(const void *a, const void *b)
{
    return g_inet_socket_address_get_port((void *)a) == g_inet_socket_address_get_port((void *)b);
}

bool probe_ports_free(const struct settings *settings, const struct settings *running,
                      GError **error)
{
    if (!settings->web.own_nginx)
        return true;
    g_autoptr(GPtrArray) listeners = address_listeners(settings, error);
    g_autoptr(GPtrArray) held = running ? address_listeners(running, NULL) : NULL;

    for (guint i = 0; listeners && i < listeners->len; i++) {
        if (held && g_ptr_array_find_with_equal_func(held, listeners->pdata[i], same_port, NULL))
            continue;
        g_autoptr(GError) refusal = NULL;
        g_autoptr(GSocket) socket = new_socket(listeners->pdata[i], &refusal);

        if (!socket || !g_socket_bind(socket, listeners->pdata[i], TRUE, &refusal))
            return fail(error, ERROR_SYSTEM,
                        "nginx cannot listen. %s. Free the port, or change project.url or "
                        "web.listen in " PATH_SETTINGS "; a port below 1024 needs root. If the "
                        "machine's own nginx has the port, stop it with `systemctl disable --now "
                        "nginx`, or see `tender site --help`",
                        refusal->message);
    }
    return listeners != NULL;
}

/* nginx answers with its configuration's stamp, and takes a new one only if it can listen as told.
 * The connection is left idle. */
static bool has_current_stamp(GSocket *nginx, const char *dir)
{
    static const char request[] = "GET / HTTP/1.1\r\nHost: tender\r\n\r\n";
    g_autofree char *path = g_build_filename(dir, PATH_NGINX_CONF, NULL);
    g_autofree char *conf = NULL;
    char reply[1024] = "";

    if (!nginx || g_socket_send(nginx, request, strlen(request), NULL, NULL) <= 0 ||
        g_socket_receive(nginx, reply, sizeof reply - 1, NULL, NULL) <= 0)
        return false;
    const char *stamp = strrchr(reply, '\n');

    return stamp && stamp[1] && g_file_get_contents(path, &conf, NULL, NULL) &&
           strstr(conf, stamp + 1);
}

static bool nginx_is_current(const char *dir)
{
    g_autoptr(GSocket) nginx = connect_in(dir, PATH_NGINX_SOCKET);

    return has_current_stamp(nginx, dir);
}

bool probe_reload_nginx(const char *dir, GError **error)
{
    g_autoptr(GSocket) old_worker = connect_in(dir, PATH_NGINX_SOCKET);

    if (has_current_stamp(old_worker, dir) || !part_signal(dir, PART_NGINX, SIGHUP))
        return true;
    for (struct patience patience = patience_of(RELOAD_SECONDS); !nginx_is_current(dir);) {
        if (!patience_pause(patience))
            return part_fail(dir, PART_NGINX, "keeps its old configuration", error);
    }
    /* It closes its idle connections once it has stopped taking new ones. */
    if (old_worker)
        g_socket_receive(old_worker, &(char){0}, 1, NULL, NULL);
    return true;
}

bool probe_works(const char *dir, enum part part)
{
    g_autofree char *bell = g_build_filename(dir, PATH_LIFECYCLE_BELL, NULL);

    switch (part) {
    case PART_MARIADB:
        return probe_database_greets(dir);
    case PART_FEEDER:
        return window_sync(dir, ANSWER_SECONDS * 1000);
    case PART_LIFECYCLE:
        return bell_ring(bell);
    case PART_UPLOAD:
        return fastcgi_answers(dir, PATH_UPLOAD_SOCKET);
    case PART_WEB:
        return fastcgi_answers(dir, PATH_WEB_SOCKET);
    case PART_SCHEDULER:
        return fastcgi_answers(dir, PATH_SCHEDULER_SOCKET);
    case PART_NGINX:
        return nginx_is_current(dir);
    case PART_SUPERVISOR:
        break;
    }
    return true;
}

static bool await_part(const char *dir, enum part part, GError **error)
{
    struct patience overall = patience_of(START_SECONDS), absence = patience_of(ABSENT_SECONDS);

    while (!probe_works(dir, part)) {
        if (part_pid(dir, part))
            absence = patience_of(ABSENT_SECONDS);
        else if (!patience_pause(absence))
            return part_fail(dir, part, "does not start", error);
        if (!patience_pause(overall))
            return part_fail(dir, part, "does not answer", error);
    }
    return true;
}

bool probe_await_service(const char *dir, const struct settings *settings, GError **error)
{
    for (enum part part = 0; part < PART_SUPERVISOR; part++) {
        if (part_is_wanted(part, settings) && !await_part(dir, part, error))
            return false;
    }
    return true;
}
