/* What Tender needs of a server that somebody else has set up. */
#pragma once

#include "db/db.h"

/* Fails, naming the setting, if the server could lose a commit or refuse Tender's statements. */
bool db_fitness_check(struct db *db, GError **error);
