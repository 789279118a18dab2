#include "lifecycle/worker.h"

#include "base/clock.h"
#include "base/service.h"

#define DB_LOCK_SECONDS 10
#define DB_ANSWER_SECONDS 60
/* So that a project with many apps holds connections only for the busy ones. */
#define IDLE_CONNECTION_SECONDS 60

struct worker {
    char *name;
    duty *run;
    int64_t app_id;
    GThread *thread;
    struct db *db; /* these two belong to the thread */
    struct trouble trouble;

    GMutex mutex; /* guards the rest */
    GCond changed;
    bool woken;
    struct catalog *catalog;
};

struct db *worker_connect(const struct settings *settings)
{
    struct db *db = db_new(settings, ".");

    db_set_patience(db, DB_LOCK_SECONDS, DB_ANSWER_SECONDS);
    return db;
}

/* Returns the catalog for the next round, or NULL if the service is stopping. */
static struct catalog *wait_for_work(struct worker *worker, bool again)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&worker->mutex);
    gint64 idle_at = g_get_monotonic_time() + IDLE_CONNECTION_SECONDS * G_TIME_SPAN_SECOND;

    while (!again && !worker->woken && !service_stopping()) {
        if (!worker->db)
            g_cond_wait(&worker->changed, &worker->mutex);
        else if (!g_cond_wait_until(&worker->changed, &worker->mutex, idle_at))
            g_clear_pointer(&worker->db, db_free);
    }
    worker->woken = false;
    return service_stopping() ? NULL : catalog_ref(worker->catalog);
}

/* Returns whether to go again. */
static bool run_round(struct worker *worker, const struct catalog *catalog)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Arena) arena = arena_new();

    if (!worker->db)
        worker->db = worker_connect(&catalog->settings);

    struct round round = {worker->db, arena, catalog, worker->app_id, .now = clock_now()};
    if (!worker->run(&round, &error)) {
        db_rollback(worker->db);
        /* Losing a race for a job is no fault: the next round reads it afresh. */
        round.again = error_is(error, ERROR_DB_CONFLICT);
        round.pause_ms = round.again ? g_random_int_range(1, 50) : 500;
        if (round.again)
            g_clear_error(&error);
        g_prefix_error(&error, "%s: ", worker->name);
    }
    service_note_trouble(&worker->trouble, error);
    g_usleep((gulong)round.pause_ms * 1000);
    return round.again;
}

static void *work(void *data)
{
    struct worker *worker = data;
    struct catalog *catalog;

    for (bool again = false; (catalog = wait_for_work(worker, again)); catalog_unref(catalog))
        again = run_round(worker, catalog);
    g_clear_pointer(&worker->db, db_free);
    return NULL;
}

struct worker *worker_new(const char *name, duty *run, int64_t app_id)
{
    struct worker *worker = g_new0(struct worker, 1);

    worker->name = g_strdup(name);
    worker->run = run;
    worker->app_id = app_id;
    g_mutex_init(&worker->mutex);
    g_cond_init(&worker->changed);
    worker->thread = service_thread(name, work, worker);
    return worker;
}

void worker_wake(struct worker *worker, struct catalog *catalog)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&worker->mutex);

    g_clear_pointer(&worker->catalog, catalog_unref);
    worker->catalog = catalog_ref(catalog);
    worker->woken = true;
    g_cond_signal(&worker->changed);
}

void worker_free(struct worker *worker)
{
    g_mutex_lock(&worker->mutex);
    g_cond_signal(&worker->changed);
    g_mutex_unlock(&worker->mutex);
    g_thread_join(worker->thread);
    g_clear_pointer(&worker->catalog, catalog_unref);
    g_mutex_clear(&worker->mutex);
    g_cond_clear(&worker->changed);
    g_free(worker->name);
    g_free(worker);
}
