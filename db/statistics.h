/* What may be published: accounts and hosts with credit, unless banned or kept out by their owner.
 */
#pragma once

#include "db/db.h"
#include "model/statistics.h"

typedef LIST(struct listed) ListedRows;

/* The next few hundred in order of id; none at the end. */
bool db_statistics_read(struct db *db, struct arena *arena, enum listed_table table,
                        int64_t after_id, ListedRows *rows_r, GError **error);

/* Queues a note that the published statistics now show something that they should not. */
void db_statistics_withdraw(struct db *db, int64_t now);

/* The time of the last such note, or 0. */
bool db_statistics_withdrawal_time(struct db *db, int64_t *time_r, GError **error);
