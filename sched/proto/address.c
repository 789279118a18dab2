#include "proto/address.h"

/* Clients read the master page in lines of 255 bytes, and the scheduler's link must fit in one. */
#define URL_MAX_BYTES 200
#define URL_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-._~/:"
#define HTTP_PORT 80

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

static GSocketAddress *listener_of_url(const char *url, GError **error)
{
    if (g_str_has_prefix(url, "https:")) {
        fail(error, ERROR_INPUT,
             "the project's nginx speaks plain HTTP, so an https URL needs a proxy in front: set "
             "web.listen to where the proxy sends requests, such as 127.0.0.1:8080, or set "
             "web.own_nginx to no");
        return NULL;
    }
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_NONE, error);

    if (!uri)
        return NULL;
    const char *host = g_uri_get_host(uri);
    int port = g_uri_get_port(uri);

    return g_inet_socket_address_new_from_string(g_hostname_is_ip_address(host) ? host : "0.0.0.0",
                                                 port > 0 ? (guint)port : HTTP_PORT);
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
    if (listeners->len == 0) {
        if (!(listener = listener_of_url(settings->project.url, error)))
            return NULL;
        g_ptr_array_add(listeners, listener);
    }
    return g_steal_pointer(&listeners);
}
