#include "proto/address.h"

/* Clients read the master page in lines of 255 bytes, and the scheduler's link must fit in one. */
#define URL_MAX_BYTES 200
#define URL_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-._~/:"
#define HTTP_PORT 80
#define HTTPS_PORT 443

static bool check_url(const char *text, GUri *uri, GError **error)
{
    if (!uri || !g_uri_get_host(uri) || !*g_uri_get_host(uri) || g_uri_get_port(uri) == 0 ||
        !g_strv_contains((const char *[]){"http", "https", NULL}, g_uri_get_scheme(uri)))
        return fail(error, ERROR_INPUT, "'%s' is not a URL such as http://example.org/", text);
    if (!strchr(g_uri_get_host(uri), '.'))
        return fail(error, ERROR_INPUT,
                    "BOINC clients refuse a host name without a dot, such as '%s'; use the full "
                    "name, or 127.0.0.1 for a trial",
                    g_uri_get_host(uri));
    if (text[strspn(text, URL_CHARACTERS)] || strlen(text) > URL_MAX_BYTES)
        return fail(error, ERROR_INPUT,
                    "a project's URL takes up to %d letters, digits and -._~/:", URL_MAX_BYTES);
    return true;
}

const char *address_clean_url(struct arena *arena, const char *text, GError **error)
{
    g_autoptr(GUri) uri = g_uri_parse(text, G_URI_FLAGS_NONE, NULL);

    if (!check_url(text, uri, error))
        return NULL;
    g_autofree char *path = g_build_path("/", "/", g_uri_get_path(uri), NULL);
    g_autofree char *merged = g_canonicalize_filename(path + strspn(path, "/"), "/");
    int port = g_uri_get_port(uri);

    return arena_printf(arena, "%s://%s%s%s/", g_uri_get_scheme(uri), g_uri_get_host(uri),
                        port > 0 ? arena_printf(arena, ":%d", port) : "", merged[1] ? merged : "");
}

const char *address_url_path(const char *url)
{
    return strchr(strstr(url, "://") + strlen("://"), '/');
}

const char *address_url_host(struct arena *arena, const char *url)
{
    const char *host = strstr(url, "://") + strlen("://");

    return arena_copy(arena, host, strcspn(host, ":/"));
}

bool address_is_https(const char *url)
{
    return g_str_has_prefix(url, "https:");
}

static guint16 url_port(const char *url)
{
    int port = -1;

    g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, NULL, &port, NULL);
    return port > 0 ? (guint16)port : address_is_https(url) ? HTTPS_PORT : HTTP_PORT;
}

const char *address_url(struct arena *arena, const struct settings *settings, enum place place)
{
    struct project_urls urls = settings_urls(arena, settings);

    return (const char *[]){settings->project.url, urls.scheduler, urls.upload,
                            urls.download}[place];
}

const char *address_usual_url(struct arena *arena, const struct settings *settings,
                              enum place place)
{
    const struct settings usual = {.project = {NULL, settings->project.url, "", "", ""}};

    return address_url(arena, &usual, place);
}

bool address_check_places(const struct settings *settings, GError **error)
{
    static const char *const names[] = {"url", "scheduler_url", "upload_url", "download_url"};
    g_autoptr(Arena) arena = arena_new();

    for (enum place place = PLACE_SCHEDULER; place < PLACE_DOWNLOAD; place++) {
        const char *path = address_url_path(address_url(arena, settings, place));

        for (enum place other = PLACE_MASTER; other < PLACE_COUNT; other++) {
            if (other != place &&
                (g_str_equal(path, address_url_path(address_url(arena, settings, other))) ||
                 g_str_equal(path, address_url_path(address_usual_url(arena, settings, other)))))
                return fail(error, ERROR_INPUT, "project.%s needs a path of its own; %s is taken",
                            names[place], path);
        }
    }
    return true;
}

static void add_port(GPtrArray *listeners, const char *host, guint16 port)
{
    for (guint i = 0; i < listeners->len; i++) {
        if (g_inet_socket_address_get_port(listeners->pdata[i]) == port)
            return;
    }
    g_ptr_array_add(listeners, g_inet_socket_address_new_from_string(
                                   g_hostname_is_ip_address(host) ? host : "0.0.0.0", port));
}

static bool add_listeners_of_urls(GPtrArray *listeners, const struct settings *settings,
                                  GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    const char *host = address_url_host(arena, settings->project.url);
    bool certified = *settings->web.tls_certificate;

    if (address_is_https(settings->project.url) && !certified)
        return fail(error, ERROR_INPUT,
                    "an https URL needs web.tls_certificate and web.tls_key; or, with a proxy in "
                    "front, set web.listen to where that sends requests, such as 127.0.0.1:8080");
    for (enum place place = PLACE_MASTER; place < PLACE_COUNT; place++) {
        const char *url = address_url(arena, settings, place);

        if (certified || !address_is_https(url))
            add_port(listeners, host, url_port(url));
    }
    /* For ACME challenges, and to lead browsers to https. */
    if (address_is_https(settings->project.url) && url_port(settings->project.url) == HTTPS_PORT)
        add_port(listeners, host, HTTP_PORT);
    return true;
}

static GSocketAddress *listener_of_word(const char *word, GError **error)
{
    g_autofree char *text = g_strconcat(strchr(word, ':') ? "" : "0.0.0.0:", word, NULL);
    g_autoptr(GSocketConnectable) parsed = g_network_address_parse(text, 0, NULL);
    GNetworkAddress *address = (GNetworkAddress *)parsed;
    GSocketAddress *listener = NULL;

    if (address && g_network_address_get_port(address) > 0)
        listener = g_inet_socket_address_new_from_string(g_network_address_get_hostname(address),
                                                         g_network_address_get_port(address));
    if (!listener)
        fail(error, ERROR_INPUT,
             "web.listen: '%s' is not a port or a numeric address with a port, such as 8080, "
             "127.0.0.1:8080 or [::]:80",
             word);
    return listener;
}

GPtrArray *address_listeners(const struct settings *settings, GError **error)
{
    g_autoptr(GPtrArray) listeners = g_ptr_array_new_with_free_func(g_object_unref);
    g_auto(GStrv) words = g_strsplit_set(settings->web.listen, " ,\t", -1);
    GSocketAddress *listener;

    for (char **word = words; *word; word++) {
        if (!**word)
            continue;
        if (!(listener = listener_of_word(*word, error)))
            return NULL;
        g_ptr_array_add(listeners, listener);
    }
    if (listeners->len == 0 && !add_listeners_of_urls(listeners, settings, error))
        return NULL;
    return g_steal_pointer(&listeners);
}

bool address_speaks_tls(const struct settings *settings, GInetSocketAddress *listener)
{
    g_autoptr(Arena) arena = arena_new();
    guint16 port = g_inet_socket_address_get_port(listener);

    for (enum place place = PLACE_MASTER; place < PLACE_COUNT; place++) {
        const char *url = address_url(arena, settings, place);

        if (!address_is_https(url) && url_port(url) == port)
            return false;
    }
    return *settings->web.tls_certificate && port != HTTP_PORT;
}
