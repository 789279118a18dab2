#include "supervisor/config.h"

#include "base/layout.h"
#include "proto/address.h"
#include "proto/settings_file.h"
#include "supervisor/blank.h"
#include "supervisor/certificate.h"
#include "supervisor/nginx.h"
#include "supervisor/paths.h"

/* The front page is where volunteers look for their account, whoever wrote it and when. */
static const char *with_account_link(struct arena *arena, const char *page)
{
    if (g_regex_match_simple("href=[^> ]*\\b(" URL_ACCOUNT "|sign-in)[\"'> ]", page, G_REGEX_RAW,
                             0))
        return page;
    const char *end = strcasestr(page, "</main>");

    if (!end && !(end = strcasestr(page, "</body>")))
        end = strchr(page, '\0');
    return arena_printf(arena, "%.*s<p><a href=\"" URL_ACCOUNT "\">Your account</a></p>\n%s",
                        (int)(end - page), page, end);
}

static const char *master_page(struct arena *arena, const char *dir,
                               const struct settings *settings, GError **error)
{
    const char *template_path = arena_printf(arena, "%s/" PATH_MASTER_TEMPLATE, dir);
    const char *scheduler = address_url(arena, settings, PLACE_SCHEDULER);
    g_autofree char *name = g_markup_escape_text(settings->project.name, -1);
    const struct filling fillings[] = {
        {"@NAME@", name}, {"@URL@", settings->project.url}, {"@SCHEDULER@", scheduler}, {0}};
    const char *page = blank_fill(arena, template_path, fillings, error);

    if (!page)
        return NULL;
    if (strstr(page, arena_printf(arena, "<scheduler>%s</scheduler>", scheduler)))
        return with_account_link(arena, page);
    fail(error, ERROR_INPUT,
         "%s: clients need the line <!-- <scheduler>@SCHEDULER@</scheduler> -->", template_path);
    return NULL;
}

bool config_write(const char *dir, const struct settings *settings, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    const struct filling database[] = {
        {"@BUFFER_POOL@", arena_printf(arena, "%.0f", settings->database.buffer_pool_bytes)}, {0}};
    const char *page, *pem, *nginx, *mariadb;

    return address_check_places(settings, error) &&
           (page = master_page(arena, dir, settings, error)) &&
           (pem = certificate_read(arena, dir, settings, error)) &&
           (nginx = nginx_conf(arena, settings, pem, error)) &&
           (mariadb = blank_fill_installed(arena, "mariadb.cnf.in", database, error)) &&
           blank_save(dir, PATH_MASTER_PAGE, page, error) && certificate_save(dir, pem, error) &&
           blank_save(dir, PATH_NGINX_CONF, nginx, error) &&
           blank_save(dir, PATH_MARIADB_CONF, mariadb, error) &&
           blank_save(dir, PATH_APPLIED_SETTINGS, settings_text(arena, settings), error);
}
