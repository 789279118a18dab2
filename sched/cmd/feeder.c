/* tender-feeder: keeps the window in shared memory filled with ready jobs. */
#include "feeder/feeder.h"
#include "base/bell.h"
#include "base/layout.h"
#include "base/service.h"
#include "proto/settings_file.h"

#include <unistd.h>

/* How soon the changes of other machines, and a dead scheduler's claims, are noticed. */
#define TICK_MS 1000
#define RETRY_MS 250
#define DB_LOCK_SECONDS 5
#define DB_ANSWER_SECONDS 30

static bool run_pass(struct feeder **feeder, struct db *db, bool shared, bool tick, GError **error)
{
    if (*feeder && !feeder_is_sound(*feeder)) {
        g_warning("the window was deleted or damaged: making a new one");
        g_clear_pointer(feeder, feeder_free);
    }
    if (!*feeder)
        *feeder = feeder_new(db, shared, error);
    return *feeder && feeder_pass(*feeder, tick, error);
}

static void feed(struct db *db, bool shared, int bell)
{
    g_autoptr(Feeder) feeder = NULL;
    int64_t tick_at_ms = 0;
    struct trouble trouble = {0};

    while (!service_stopping()) {
        g_autoptr(GError) error = NULL;
        int64_t now_ms = g_get_monotonic_time() / 1000;
        bool tick = now_ms >= tick_at_ms;

        if (tick)
            tick_at_ms = now_ms + TICK_MS;
        bool passed = run_pass(&feeder, db, shared, tick, &error);
        service_note_trouble(&trouble, error);
        if (passed) {
            bell_wait(bell, (int)(tick_at_ms - now_ms));
        } else {
            db_rollback(db);
            g_usleep(RETRY_MS * 1000);
        }
    }
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Arena) arena = arena_new();
    struct settings settings;

    service_start(argc, argv);
    int bell = bell_listen(PATH_FEEDER_BELL, &error);
    if (bell < 0 || !settings_read(arena, PATH_APPLIED_SETTINGS, &settings, &error))
        return service_failed(error);

    g_autoptr(Db) db = db_new(&settings, ".");
    db_set_patience(db, DB_LOCK_SECONDS, DB_ANSWER_SECONDS);
    feed(db, !settings_own_database(&settings), bell);
    close(bell);
    return 0;
}
