#include "web/route.h"

static GPtrArray *routes;

static int by_menu_order(const void *left, const void *right)
{
    return (*(const struct route *const *)left)->menu_order -
           (*(const struct route *const *)right)->menu_order;
}

void route_register(const struct route *route)
{
    if (!routes)
        routes = g_ptr_array_new();
    g_ptr_array_add(routes, (void *)route);
    g_ptr_array_sort(routes, by_menu_order);
}

const GPtrArray *route_all(void)
{
    return routes;
}

static bool matches(struct web *web, const char *pattern)
{
    size_t fixed = strcspn(pattern, "#*");
    gint64 id;

    if (strncmp(web->path, pattern, fixed) != 0)
        return false;
    const char *rest = web->path + fixed;
    if (pattern[fixed] == '*') {
        web->rest = rest;
        return true;
    }
    if (!pattern[fixed])
        return !*rest;
    size_t digits = strspn(rest, G_CSET_DIGITS);
    if (!g_str_equal(rest + digits, pattern + fixed + 1) ||
        !g_ascii_string_to_signed(arena_copy(web->arena, rest, digits), 10, 1, G_MAXINT64, &id,
                                  NULL))
        return false;
    web->id = id;
    return true;
}

void route_match(struct web *web)
{
    for (guint i = 0; i < routes->len && !web->route; i++) {
        const struct route *route = routes->pdata[i];

        if (matches(web, route->path))
            web->route = route;
    }
}

bool route_admits(const struct route *route, const struct visitor *visitor)
{
    return route->call || route->access == ACCESS_PUBLIC ||
           (route->access == ACCESS_ADMIN ? visitor->admin : visitor->id != 0);
}
