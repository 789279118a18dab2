#include "web/gauge.h"

#include "base/clock.h"
#include "base/service.h"
#include "catalog/load.h"

#include <stdlib.h>

#define DB_LOCK_SECONDS 3
#define DB_ANSWER_SECONDS 120
#define STOP_SECONDS 1

static struct {
    const struct settings *settings;
    GThread *ticker;
    GMutex lock; /* for the rest, and for every gauge's own fields */
    GCond changed, stop;
    int measuring;
    bool stopping;
} gauges;

static void reading_clear(void *reading)
{
    arena_free(((struct reading *)reading)->arena);
}

static void reading_release(void *reading)
{
    g_atomic_rc_box_release_full(reading, reading_clear);
}

/* Returns NULL on failure. A database that is away is no news here: every other part logs it. */
static struct reading *take_reading(const struct gauge *gauge)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Db) db = db_new(gauges.settings, ".");
    struct reading *reading = g_atomic_rc_box_new0(struct reading);

    db_set_patience(db, DB_LOCK_SECONDS, DB_ANSWER_SECONDS);
    g_autoptr(Catalog) catalog = gauge->needs_catalog ? catalog_load(db, ".", &error) : NULL;
    struct inquiry inquiry = {.db = db, .arena = arena_new(), .catalog = catalog, .dir = "."};

    *reading = (struct reading){.arena = inquiry.arena, .time = clock_now()};
    if (!error && gauge->measure(&inquiry, reading, &error))
        return reading;
    if (!error_is(error, ERROR_DB_DOWN))
        g_warning("%s: %s", gauge->name, error->message);
    reading_release(reading);
    return NULL;
}

static void *measure(void *data)
{
    struct gauge *gauge = data;
    struct reading *reading = take_reading(gauge);
    double rest_seconds = MAX(1, reading ? reading->rest_seconds : 0);
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&gauges.lock);

    if (reading) {
        g_clear_pointer(&gauge->last, reading_release);
        gauge->last = reading;
    }
    gauge->failed = !reading;
    gauge->busy = false;
    gauge->due_us = g_get_monotonic_time() + (gint64)(rest_seconds * G_TIME_SPAN_SECOND);
    gauges.measuring--;
    g_cond_broadcast(&gauges.changed);
    return NULL;
}

static void start_if_due(struct gauge *gauge)
{
    gint64 now_us = g_get_monotonic_time();

    if (gauge->busy || now_us < gauge->due_us)
        return;
    gauge->busy = true;
    gauge->start_us = now_us;
    gauges.measuring++;
    g_thread_unref(service_thread("gauge", measure, gauge));
}

void gauge_prod(struct gauge *gauge)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&gauges.lock);

    start_if_due(gauge);
}

struct glance gauge_await(struct gauge *gauge, struct arena *arena)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&gauges.lock);
    gint64 until_us = gauge->start_us + gauge->wait_ms * G_TIME_SPAN_MILLISECOND;

    while (gauge->busy && g_cond_wait_until(&gauges.changed, &gauges.lock, until_us))
        continue;
    if (!gauge->last)
        return (struct glance){0};
    arena_own(arena, g_atomic_rc_box_acquire(gauge->last), reading_release);
    return (struct glance){gauge->last->value, gauge->last->time, !gauge->busy && !gauge->failed};
}

struct glance gauge_read(struct gauge *gauge, struct arena *arena)
{
    gauge_prod(gauge);
    return gauge_await(gauge, arena);
}

static void *tick(void *steady)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&gauges.lock);

    while (!gauges.stopping) {
        gint64 wait_us = G_TIME_SPAN_MINUTE - g_get_real_time() % G_TIME_SPAN_MINUTE;

        start_if_due(steady);
        g_cond_wait_until(&gauges.stop, &gauges.lock, g_get_monotonic_time() + wait_us);
    }
    return NULL;
}

void gauges_start(const struct settings *settings, struct gauge *steady)
{
    gauges.settings = settings;
    gauges.ticker = service_thread("ticker", tick, steady);
}

void gauges_stop(void)
{
    gint64 until_us = g_get_monotonic_time() + STOP_SECONDS * G_TIME_SPAN_SECOND;

    g_mutex_lock(&gauges.lock);
    gauges.stopping = true;
    g_cond_signal(&gauges.stop);
    while (gauges.measuring)
        if (!g_cond_wait_until(&gauges.changed, &gauges.lock, until_us))
            _Exit(EXIT_SUCCESS);
    g_mutex_unlock(&gauges.lock);
    g_thread_join(gauges.ticker);
}
