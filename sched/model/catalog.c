#include "model/catalog.h"

#include <stdlib.h>

struct catalog *catalog_new(void)
{
    struct catalog *catalog = g_atomic_rc_box_new0(struct catalog);

    catalog->arena = arena_new();
    return catalog;
}

struct catalog *catalog_ref(struct catalog *catalog)
{
    return g_atomic_rc_box_acquire(catalog);
}

static void catalog_clear(void *catalog)
{
    arena_free(((struct catalog *)catalog)->arena);
}

void catalog_unref(struct catalog *catalog)
{
    g_atomic_rc_box_release_full(catalog, catalog_clear);
}

/* Apps, versions and submitters all begin with their id. */
static int compare_ids(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;

    return (a > b) - (a < b);
}

#define FIND_ID(list, id)                                                                          \
    ((list).count ? bsearch(&(id), (list).items, (list).count, sizeof *(list).items, compare_ids)  \
                  : NULL)

const struct app *catalog_app(const struct catalog *catalog, int64_t id)
{
    return FIND_ID(catalog->apps, id);
}

const struct version *catalog_version(const struct catalog *catalog, int64_t id)
{
    return FIND_ID(catalog->versions, id);
}

const struct submitter *catalog_submitter(const struct catalog *catalog, int64_t id)
{
    return FIND_ID(catalog->submitters, id);
}

const struct app *catalog_app_named(const struct catalog *catalog, const char *name)
{
    LIST_EACH (app, catalog->apps)
        if (g_str_equal(app->name, name))
            return app;
    return NULL;
}

bool versions_share_line(const struct version *a, const struct version *b)
{
    return a->app->id == b->app->id && g_str_equal(a->platform, b->platform) &&
           g_str_equal(a->class_name, b->class_name);
}

const char *version_label(struct arena *arena, const struct version *version)
{
    return arena_printf(arena, "%s %d.%02d %s%s%s", version->app->name, version->number / 100,
                        version->number % 100, version->platform, *version->class_name ? "__" : "",
                        version->class_name);
}
