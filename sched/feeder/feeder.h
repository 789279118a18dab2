/* Keeps the window filled from the database's queues. */
#pragma once

#include "db/db.h"

typedef struct feeder Feeder;

/* Works in the current folder. Returns NULL if it cannot make a window. */
struct feeder *feeder_new(struct db *db, bool shared_database, GError **error);
void feeder_free(struct feeder *feeder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Feeder, feeder_free)

/* False if the window is gone or damaged, and a new feeder has to start afresh. */
bool feeder_is_sound(const struct feeder *feeder);

/* Looks for changes and refills the lanes that run low. A tick, about once a second, also tidies
 * the quiet ones. After a failure the next pass takes up where this one stopped. */
bool feeder_pass(struct feeder *feeder, bool tick, GError **error);
