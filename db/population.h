/* How many hosts and accounts the project knows. */
#pragma once

#include "db/db.h"

struct population {
    int64_t accounts, hosts;
};

bool db_population(struct db *db, struct population *population_r, GError **error);
