/* A thread that does one duty when woken, on a database connection of its own. */
#pragma once

#include "lifecycle/round.h"

struct worker *worker_new(const char *name, duty *run, int64_t app_id);

/* Has it start a round with this catalog, now or after the one in hand. */
void worker_wake(struct worker *worker, struct catalog *catalog);

/* Waits for the round in hand. Call it once the service is stopping. */
void worker_free(struct worker *worker);

/* A connection with the life cycle's patience. */
struct db *worker_connect(const struct settings *settings);
