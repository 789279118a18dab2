/* `tender site`: puts the project behind the machine's own nginx. */
#include "base/layout.h"
#include "proto/address.h"
#include "proto/settings_file.h"
#include "supervisor/nginx.h"
#include "tools/cli/output.h"
#include "tools/cli/session.h"

#define CERTBOT_FOLDER "/etc/letsencrypt/live"

static char *certificate, *key;
static gboolean locations_only;

/* The path given, or else certbot's for this host. Returns NULL if nginx could not use it. */
static const char *choose_path(const struct cli *cli, const char *given, const char *host,
                               const char *certbot_name, GError **error)
{
    const char *path = given
                           ? arena_own(cli->arena, g_canonicalize_filename(given, NULL), g_free)
                           : arena_printf(cli->arena, CERTBOT_FOLDER "/%s/%s", host, certbot_name);

    if (strpbrk(path, "\"\\$\n"))
        fail(error, ERROR_INPUT, "nginx cannot take a path with \", \\ or $ in it: %s", path);
    else if (!g_file_test(path, G_FILE_TEST_EXISTS))
        fail(error, ERROR_INPUT,
             "there is no %s; get a certificate with `certbot certonly --nginx -d %s`, or name "
             "yours with --certificate and --key",
             path, host);
    else
        return path;
    return NULL;
}

static const char *whole_site(const struct cli *cli, const struct settings *settings,
                              GError **error)
{
    const char *host = address_url_host(cli->arena, settings->project.url);
    const char *chain = "", *secret = "";

    if ((certificate || address_is_https(settings->project.url)) &&
        (!(chain = choose_path(cli, certificate, host, "fullchain.pem", error)) ||
         !(secret = choose_path(cli, key, host, "privkey.pem", error))))
        return NULL;
    return nginx_site(cli->arena, settings, chain, secret, error);
}

static bool run_site(struct cli *cli, GError **error)
{
    struct settings settings;

    if (!session_check_folder(cli, error) ||
        !settings_read(cli->arena, cli_path(cli, PATH_APPLIED_SETTINGS), &settings, error))
        return false;
    const char *text = locations_only ? nginx_site_locations(cli->arena, &settings, error)
                                      : whole_site(cli, &settings, error);

    if (text)
        output_line(cli, json_pack("{so}", "site", cell_from_text(text)), "%s", text);
    return text != NULL;
}

static const GOptionEntry options[] = {
    {"certificate", 0, 0, G_OPTION_ARG_FILENAME, &certificate,
     "With its chain (default: certbot's for the URL's host)", "FILE"},
    {"key", 0, 0, G_OPTION_ARG_FILENAME, &key, "That certificate's key", "FILE"},
    {"locations", 0, 0, G_OPTION_ARG_NONE, &locations_only,
     "Only the locations, to include in a server that you have", NULL},
    {0},
};

COMMAND(site, .name = "site", .summary = "Print a site with TLS for an nginx that you run already",
        .details =
            "The site passes requests on to the project's own nginx, so it needs no rights in\n"
            "the project's folder, and stays the same when Tender is upgraded. Set web.listen\n"
            "and web.proxy first.",
        .examples = "tender -C myproject site > /etc/nginx/conf.d/myproject.conf\n"
                    "tender -C myproject site --locations > /etc/nginx/snippets/myproject.conf",
        .options = options, .run = run_site);
