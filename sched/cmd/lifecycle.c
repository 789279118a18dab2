/* tender-lifecycle: takes jobs from their first report to checked, delivered outputs.
 *
 * The main thread only finds out what is due and wakes the worker for it. Each app has a worker of
 * its own, so that one app's programs and files hold up nothing else. */
#include "base/bell.h"
#include "base/clock.h"
#include "base/layout.h"
#include "base/service.h"
#include "catalog/load.h"
#include "db/event.h"
#include "lifecycle/duties.h"
#include "lifecycle/worker.h"
#include "proto/settings_file.h"

#include <unistd.h>

/* How soon deadlines, and events from other machines, are noticed. */
#define TICK_MS 1000
#define RETRY_MS 250
/* Under load the bell never stops, and busy workers need no waking. */
#define BELL_REST_MS 25
#define BUSY_REST_MS 100

static const struct {
    const char *name;
    duty *run;
    int period_seconds;
} chores[] = {
    {"spare copies", spare_copies, 5},         {"archive", archive, 10},
    {"unused inputs", unused_inputs, 5},       {"stray files", stray_files, HOUR},
    {"deleted accounts", deleted_accounts, 2}, {"statistics", daily_statistics, 30},
};

struct crew {
    struct catalog *catalog;
    struct worker *deadlines, *orders;
    GHashTable *apps; /* workers by app id */
    int busy_agendas; /* in a row, up to 2, on which some app had events */
    struct worker *chores[G_N_ELEMENTS(chores)];
    gint64 chore_times[G_N_ELEMENTS(chores)]; /* by the monotonic clock */
};

static void wake_app(struct crew *crew, const struct app *app)
{
    void *key = GSIZE_TO_POINTER(app->id);

    if (!g_hash_table_contains(crew->apps, key))
        g_hash_table_insert(crew->apps, key, worker_new(app->name, app_events, app->id));
    worker_wake(g_hash_table_lookup(crew->apps, key), crew->catalog);
}

static void wake_chores(struct crew *crew)
{
    gint64 now = g_get_monotonic_time();

    for (size_t i = 0; i < G_N_ELEMENTS(chores); i++) {
        if (now >= crew->chore_times[i]) {
            crew->chore_times[i] = now + chores[i].period_seconds * G_TIME_SPAN_SECOND;
            worker_wake(crew->chores[i], crew->catalog);
        }
    }
}

static bool dispatch(struct crew *crew, struct db *db, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    struct agenda agenda;

    if (!db_agenda_read(db, arena, clock_now(), &agenda, error))
        return false;
    if (!crew->catalog || crew->catalog->generation != agenda.catalog_generation) {
        g_clear_pointer(&crew->catalog, catalog_unref);
        if (!(crew->catalog = catalog_load(db, ".", error)))
            return false;
    }
    crew->busy_agendas = agenda.apps.count ? MIN(crew->busy_agendas + 1, 2) : 0;
    LIST_EACH (id, agenda.apps)
        if (catalog_app(crew->catalog, *id))
            wake_app(crew, catalog_app(crew->catalog, *id));
    if (agenda.deadlines)
        worker_wake(crew->deadlines, crew->catalog);
    if (agenda.orders)
        worker_wake(crew->orders, crew->catalog);
    wake_chores(crew);
    return true;
}

static void serve(struct crew *crew, struct db *db, int bell)
{
    struct trouble trouble = {0};

    while (!service_stopping()) {
        g_autoptr(GError) error = NULL;
        bool dispatched = dispatch(crew, db, &error);
        int rest_ms = !dispatched ? RETRY_MS : crew->busy_agendas > 1 ? BUSY_REST_MS : BELL_REST_MS;

        service_note_trouble(&trouble, error);
        if (!dispatched)
            db_rollback(db);
        g_usleep((gulong)rest_ms * 1000);
        if (dispatched && !service_stopping())
            bell_wait(bell, TICK_MS - rest_ms);
    }
}

static void hire(struct crew *crew)
{
    crew->deadlines = worker_new("deadlines", deadlines, 0);
    crew->orders = worker_new("batch orders", batch_orders, 0);
    crew->apps = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)worker_free);
    for (size_t i = 0; i < G_N_ELEMENTS(chores); i++)
        crew->chores[i] = worker_new(chores[i].name, chores[i].run, 0);
}

static void dismiss(struct crew *crew)
{
    worker_free(crew->deadlines);
    worker_free(crew->orders);
    g_hash_table_unref(crew->apps);
    for (size_t i = 0; i < G_N_ELEMENTS(chores); i++)
        worker_free(crew->chores[i]);
    g_clear_pointer(&crew->catalog, catalog_unref);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Arena) arena = arena_new();
    struct settings settings;
    struct crew crew = {0};

    service_start(argc, argv);
    int bell = bell_listen(PATH_LIFECYCLE_BELL, &error);
    if (bell < 0 || !settings_read(arena, PATH_APPLIED_SETTINGS, &settings, &error))
        return service_failed(error);

    g_autoptr(Db) db = worker_connect(&settings);
    hire(&crew);
    serve(&crew, db, bell);
    dismiss(&crew);
    close(bell);
    return 0;
}
