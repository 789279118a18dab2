/* What may be published: accounts and hosts with credit, unless banned or kept out by their owner.
 */
#pragma once

#include "db/db.h"
#include "model/statistics.h"

typedef LIST(struct listed) ListedRows;

/* The next few hundred in order of id; none at the end. */
bool db_statistics_read(struct db *db, struct arena *arena, enum listed_table table,
                        int64_t after_id, ListedRows *rows_r, GError **error);
