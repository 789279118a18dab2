#include "web/layout.h"

#include "proto/address.h"
#include "web/assets.h"
#include "web/page.h"
#include "web/route.h"

static void write_head(struct web *web)
{
    markup(web,
           "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
           "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
           "<title>%s · %s</title>\n<base href=\"%s\">\n<link rel=\"icon\" href=\"%s\">\n"
           "<link rel=\"stylesheet\" href=\"%s\">\n",
           web->title, web->settings->project.name, address_url_path(web->settings->project.url),
           assets_path("icon.svg"), assets_path("tender.css"));
    LIST_EACH (name, web->assets) {
        const char *path = assets_path(*name);

        if (path && g_str_has_suffix(*name, ".css"))
            markup(web, "<link rel=\"stylesheet\" href=\"%s\">\n", path);
        else if (path)
            markup(web, "<script defer src=\"%s\"></script>\n", path);
    }
    markup(web, "</head>\n");
}

static bool in_admin_pages(const struct web *web)
{
    return web->route && web->route->access == ACCESS_ADMIN && web->visitor.admin;
}

/* Returns the first of the admins' entries that the visitor may use, if any. */
static const struct route *write_menu(struct web *web, bool of_admins)
{
    const GPtrArray *routes = route_all();
    const struct route *first = NULL;

    for (guint i = 0; i < routes->len; i++) {
        const struct route *route = routes->pdata[i];
        bool for_admins = route->access == ACCESS_ADMIN;

        if (!route->menu || !route_admits(route, &web->visitor))
            continue;
        if (for_admins && !first)
            first = route;
        if (for_admins == of_admins)
            html_tab(web, route->path, route->menu,
                     route == web->route ||
                         (route != first && g_str_has_prefix(web->path, route->path)));
    }
    return first;
}

static void write_header(struct web *web)
{
    markup(web, "<header>\n<a class=\"brand\" href=\"./\">%s</a>\n<nav aria-label=\"Main\">\n",
           web->settings->project.name);
    const struct route *admin = write_menu(web, false);
    if (admin)
        html_tab(web, admin->path, "Admin", in_admin_pages(web));
    markup(web, "</nav>\n<div class=\"visitor\">\n");
    if (web->visitor.id) {
        markup(web, "<bdi>%s</bdi>", web->visitor.name);
        html_form(web, "sign-out");
        markup(web, "<button class=\"plain\">Sign out</button></form>\n");
    } else {
        markup(web, "<a href=\"sign-in\">Sign in</a>\n");
        if (web->settings->accounts.signup)
            markup(web, "<a href=\"sign-up\">Join</a>\n");
    }
    markup(web, "</div>\n</header>\n");
}

void layout_wrap(struct web *web)
{
    g_autofree char *content = g_strdup(web->body->str);
    const char *query = web_variable(web, "QUERY_STRING");

    g_string_truncate(web->body, 0);
    write_head(web);
    markup(web, "<body>\n");
    if (web->route)
        markup(web, "<a class=\"skip\" href=\"%s%s%s#main\">Skip to the content</a>\n", web->path,
               *query ? "?" : "", query);
    write_header(web);
    if (in_admin_pages(web)) {
        markup(web, "<nav class=\"tabs admin\" aria-label=\"Admin\">\n");
        write_menu(web, true);
        markup(web, "</nav>\n");
    }
    markup(web, "<main id=\"main\" tabindex=\"-1\">\n<h1>%s</h1>\n", web->title);
    if (web->problem)
        markup(web, "<p class=\"note bad\" role=\"alert\">%s</p>\n", web->problem);
    else if (web_has_param(web, SAVED_PARAM))
        markup(web, "<p class=\"note good\" role=\"status\">Saved.</p>\n");
    g_string_append(web->body, content);
    markup(web, "</main>\n<footer>Times are in UTC.</footer>\n</body>\n</html>\n");
    web_answer(web, "text/html; charset=utf-8");
}
