#include "http.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/uio.h>
#include <unistd.h>

#define READ_BYTES 65536

void die(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    fputs("load: ", stderr);
    vfprintf(stderr, format, args);
    fputs("\n", stderr);
    va_end(args);
    _exit(1);
}

void server_find(const char *url, struct server *server_r)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);

    if (!uri || !g_str_equal(g_uri_get_scheme(uri), "http") || !g_uri_get_host(uri))
        die("%s is not an http:// URL", url);
    g_autofree char *port =
        g_strdup_printf("%d", g_uri_get_port(uri) > 0 ? g_uri_get_port(uri) : 80);
    int status = getaddrinfo(g_uri_get_host(uri), port,
                             &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &server_r->address);
    if (status != 0)
        die("%s: %s", url, gai_strerror(status));
    server_r->head = g_strdup_printf("POST %s HTTP/1.1\r\nHost: %s:%s\r\n"
                                     "Content-Type: text/xml\r\nContent-Length: ",
                                     g_uri_get_path(uri), g_uri_get_host(uri), port);
}

void server_clear(struct server *server)
{
    freeaddrinfo(server->address);
    g_free(server->head);
}

static void http_connect(struct http *http)
{
    const struct addrinfo *address = http->server->address;
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = http->owner};

    http->socket = socket(address->ai_family, SOCK_STREAM, 0);
    if (http->socket < 0 || connect(http->socket, address->ai_addr, address->ai_addrlen) != 0 ||
        setsockopt(http->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) != 0 ||
        epoll_ctl(http->poller, EPOLL_CTL_ADD, http->socket, &event) != 0)
        die("cannot connect: %s", g_strerror(errno));
}

void http_post(struct http *http, const GString *body)
{
    char length[32];
    struct iovec all[] = {{http->server->head, strlen(http->server->head)},
                          {length, (size_t)sprintf(length, "%zu\r\n\r\n", body->len)},
                          {body->str, body->len}};

    if (http->socket < 0)
        http_connect(http);
    g_string_truncate(http->input, 0);
    if (writev(http->socket, all, G_N_ELEMENTS(all)) !=
        (ssize_t)(all[0].iov_len + all[1].iov_len + body->len))
        die("cannot send a request: %s", g_strerror(errno));
}

/* Whether the last chunk has come. With `join`, also moves the chunks' data together. */
static bool read_chunks(char *body, const char *end, bool join)
{
    char *joined = body;

    for (char *line_end; (line_end = strstr(body, "\r\n"));) {
        size_t bytes = strtoul(body, NULL, 16);

        if (bytes + 4 > (size_t)(end - line_end))
            return false;
        body = line_end + bytes + 4;
        if (join)
            *(joined = (char *)memmove(joined, line_end + 2, bytes) + bytes) = '\0';
        if (bytes == 0)
            return true;
    }
    return false;
}

/* The body, if the answer in input is whole. */
static char *whole_body(GString *input, bool *closing_r)
{
    char *blank = strstr(input->str, "\r\n\r\n");
    const char *end = input->str + input->len;

    if (!blank)
        return NULL;
    char *body = blank + 4;
    *blank = '\0';
    if (!g_str_has_prefix(input->str, "HTTP/1.1 200"))
        die("the server answered: %s", input->str);
    const char *length = strcasestr(input->str, "\nContent-Length:");
    *closing_r = strcasestr(input->str, "\nConnection: close");
    *blank = '\r';
    if (length)
        return end - body >= strtol(strchr(length, ':') + 1, NULL, 10) ? body : NULL;
    return read_chunks(body, end, false) && read_chunks(body, end, true) ? body : NULL;
}

const char *http_read(struct http *http)
{
    GString *input = http->input;
    size_t had = input->len;
    bool closing;

    g_string_set_size(input, had + READ_BYTES);
    ssize_t got = read(http->socket, input->str + had, READ_BYTES);
    if (got <= 0)
        die("the server closed the connection without an answer");
    g_string_truncate(input, had + (size_t)got);

    const char *body = whole_body(input, &closing);
    if (body && closing)
        http_close(http);
    return body;
}

void http_close(struct http *http)
{
    if (http->socket >= 0)
        close(http->socket);
    http->socket = -1;
}
