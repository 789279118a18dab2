#include "catalog/load.h"

#include "base/layout.h"
#include "db/catalog.h"
#include "db/migrate.h"
#include "proto/plan_class_spec.h"
#include "proto/settings_file.h"
#include "proto/template.h"

static bool read_key(struct arena *arena, const char *dir, const char *name, const char **key_r,
                     GError **error)
{
    char *text;

    if (!g_file_get_contents(arena_printf(arena, "%s/%s", dir, name), &text, NULL, error))
        return false;
    *key_r = arena_own(arena, g_strstrip(text), g_free);
    return true;
}

static bool parse_texts(struct catalog *catalog, const struct catalog_texts *texts, GError **error)
{
    struct arena *arena = catalog->arena;
    const struct plan_classes *classes = plan_classes_parse(arena, texts->plan_classes, error);

    if (!classes)
        return false;
    LIST_EACH (version, catalog->versions)
        version->plan_class = plan_classes_find(classes, arena, version->class_name);
    for (size_t i = 0; i < catalog->apps.count; i++) {
        struct app *app = &catalog->apps.items[i];

        if (!template_parse_input(arena, texts->templates.items[i].input, &app->input, error) ||
            !template_parse_output(arena, texts->templates.items[i].output, &app->output, error))
            return false;
    }
    return true;
}

static int compare_lines(const struct version *a, const struct version *b)
{
    if (a->app != b->app)
        return a->app < b->app ? -1 : 1;
    int order = strcmp(a->platform, b->platform);
    return order ? order : strcmp(a->class_name, b->class_name);
}

static int newest_first(const void *left, const void *right)
{
    const struct version *a = *(struct version *const *)left, *b = *(struct version *const *)right;
    int order = compare_lines(a, b);

    return order ? order : b->number - a->number;
}

static void link_versions(struct catalog *catalog)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    bool have_release = false, have_beta = false;

    LIST_EACH (version, catalog->versions)
        g_ptr_array_add(sorted, version);
    g_ptr_array_sort(sorted, newest_first);
    for (guint i = 0; i < sorted->len; i++) {
        struct version *version = sorted->pdata[i];
        struct version *newer = i > 0 ? sorted->pdata[i - 1] : NULL;

        if (newer && versions_share_line(newer, version))
            newer->previous = version;
        else
            have_release = have_beta = false;
        if (version->deprecated || have_release || (version->beta && have_beta))
            continue;
        *(version->beta ? &have_beta : &have_release) = true;
        *LIST_ADD(catalog->arena, ((struct app *)version->app)->current) = version;
    }
}

struct catalog *catalog_load(struct db *db, const char *dir, GError **error)
{
    g_autoptr(Catalog) catalog = catalog_new();
    struct arena *arena = catalog->arena;
    const char *settings = arena_printf(arena, "%s/" PATH_APPLIED_SETTINGS, dir);
    struct catalog_texts texts;

    /* The files come second: they are written before the generation that announces them. */
    if (!db_schema_check(db, error) || !db_catalog_read(db, catalog, &texts, error) ||
        !parse_texts(catalog, &texts, error) ||
        !settings_read(arena, settings, &catalog->settings, error) ||
        !read_key(arena, dir, PATH_SIGN_PUBLIC, &catalog->code_sign_key, error) ||
        !read_key(arena, dir, PATH_UPLOAD_SECRET, &catalog->upload_secret, error))
        return NULL;
    catalog->urls = settings_urls(arena, &catalog->settings);
    link_versions(catalog);
    return g_steal_pointer(&catalog);
}
