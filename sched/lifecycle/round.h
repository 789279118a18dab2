/* What one round of a worker has to work with. */
#pragma once

#include "db/db.h"
#include "model/catalog.h"

struct round {
    struct db *db;
    struct arena *arena; /* freed after the round */
    const struct catalog *catalog;
    int64_t app_id; /* for a worker that serves one app */
    int64_t now;
    /* Set by the duty: run again after this many milliseconds, without waiting to be woken. */
    bool again;
    int pause_ms;
};

/* A bounded piece of work. After a failure the worker rolls back, and waits to be woken. */
typedef bool duty(struct round *round, GError **error);
