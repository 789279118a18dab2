#include "web/assets.h"

#include "base/layout.h"
#include "web/web.h"

#define CHART_LIBRARY "/usr/share/javascript/chart.js/chart.min.js"

struct asset {
    char *content, *path;
    const char *type;
};

static GHashTable *assets; /* by name; fixed before any thread starts */

static bool load(const char *name, const char *file, GError **error)
{
    struct asset asset = {.type = g_str_has_suffix(name, ".css")   ? "text/css; charset=utf-8"
                                  : g_str_has_suffix(name, ".svg") ? "image/svg+xml"
                                                                   : "text/javascript"};

    if (!g_file_get_contents(file, &asset.content, NULL, error))
        return false;
    asset.path = g_strdup_printf("assets/%s?v=%08x", name, g_str_hash(asset.content));
    g_hash_table_insert(assets, g_strdup(name), g_memdup2(&asset, sizeof asset));
    return true;
}

bool assets_load(GError **error)
{
    g_autofree char *folder = layout_installed("share/tender", "assets");
    g_autoptr(GDir) dir = g_dir_open(folder, 0, error);

    assets = g_hash_table_new(g_str_hash, g_str_equal);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *file = g_build_filename(folder, name, NULL);

        if (!load(name, file, error))
            return false;
    }
    if (!load("chart.js", CHART_LIBRARY, NULL))
        g_warning("pages have no charts until libjs-chart.js is installed and `tender restart`");
    return dir;
}

const char *assets_path(const char *name)
{
    const struct asset *asset = g_hash_table_lookup(assets, name);

    return asset ? asset->path : NULL;
}

static bool send_asset(struct web *web, GError **error G_GNUC_UNUSED)
{
    const struct asset *asset = g_hash_table_lookup(assets, web->rest);

    if (!asset) {
        web->status = HTTP_NOT_FOUND;
        return true;
    }
    g_string_assign(web->body, asset->content);
    web_allow_caching(web, web_has_param(web, "v") ? 30 * DAY : HOUR);
    return web_answer(web, asset->type);
}

ROUTE(assets, .path = "assets/*", .call = send_asset, .without_db = true);
