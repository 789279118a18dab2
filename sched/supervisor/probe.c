#include "supervisor/probe.h"

#include "base/bell.h"
#include "base/descriptor.h"
#include "base/layout.h"
#include "base/patience.h"
#include "cache/sync.h"
#include "proto/address.h"
#include "supervisor/part.h"

#include <fastcgi.h>
#include <fcntl.h>

#define START_SECONDS 120
#define ANSWER_SECONDS 5
/* The supervisor leaves a part stopped for this long only after several failed starts. */
#define ABSENT_SECONDS 3

char *probe_short_name(int descriptor)
{
    return g_strdup_printf("/proc/self/fd/%d", descriptor);
}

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
    g_autofree char *short_dir = probe_short_name(folder);
    g_autofree char *path = g_build_filename(short_dir, name, NULL);
    g_autoptr(GSocketAddress) address = g_unix_socket_address_new(path);

    return connect_to(address);
}

bool probe_socket(const char *dir, const char *name)
{
    g_autoptr(GSocket) socket = connect_in(dir, name);

    return socket != NULL;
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

bool probe_ports_free(const struct settings *settings, GError **error)
{
    if (!settings->web.own_nginx)
        return true;
    g_autoptr(GPtrArray) listeners = address_listeners(settings, error);

    for (guint i = 0; listeners && i < listeners->len; i++) {
        g_autoptr(GError) refusal = NULL;
        g_autoptr(GSocket) socket = new_socket(listeners->pdata[i], &refusal);

        if (!socket || !g_socket_bind(socket, listeners->pdata[i], TRUE, &refusal))
            return fail(error, ERROR_SYSTEM,
                        "nginx cannot listen. %s. Free the port, or change project.url or "
                        "web.listen in " PATH_SETTINGS "; a port below 1024 needs root",
                        refusal->message);
    }
    return listeners != NULL;
}

/* nginx marks the replies that it makes up in the scheduler's place with Retry-After. */
static bool scheduler_answers(const struct settings *settings)
{
    g_autoptr(GPtrArray) listeners = address_listeners(settings, NULL);
    g_autoptr(GSocket) socket = listeners ? connect_to(listeners->pdata[0]) : NULL;
    g_autofree char *request = g_strdup_printf("GET %s" URL_SCHEDULER " HTTP/1.0\r\n\r\n",
                                               address_url_path(settings->project.url));
    char reply[1024] = "";

    return socket && g_socket_send(socket, request, strlen(request), NULL, NULL) > 0 &&
           g_socket_receive(socket, reply, sizeof reply - 1, NULL, NULL) > 0 &&
           g_str_has_prefix(reply, "HTTP/1.1 200") && !strstr(reply, "Retry-After");
}

static bool is_working(const char *dir, enum part part, const struct settings *settings)
{
    g_autofree char *bell = g_build_filename(dir, PATH_LIFECYCLE_BELL, NULL);

    switch (part) {
    case PART_MARIADB:
        return probe_socket(dir, PATH_DB_SOCKET);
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
        return scheduler_answers(settings);
    case PART_SUPERVISOR:
        break;
    }
    return true;
}

static bool await_part(const char *dir, enum part part, const struct settings *settings,
                       GError **error)
{
    struct patience overall = patience_of(START_SECONDS), absence = patience_of(ABSENT_SECONDS);

    while (!is_working(dir, part, settings)) {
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
        if (part_is_wanted(part, settings) && !await_part(dir, part, settings, error))
            return false;
    }
    return true;
}
