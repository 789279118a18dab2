/* The schema's numbered migrations, installed as share/tender/sql/NNN_name.sql. */
#pragma once

#include "db/db.h"

/* Applies, in order and under a lock, those that the database lacks. Refuses a newer schema. */
bool db_migrate(struct db *db, GError **error);

/* The same, leaving out those above `last`: for a backup that an older Tender took. */
bool db_migrate_through(struct db *db, int last, GError **error);

/* The highest number that this program has. */
bool db_migration_latest(int *number_r, GError **error);

/* Keeps other sessions from migrating. Unlocking also ends any transaction. */
bool db_migration_lock(struct db *db, GError **error);
bool db_migration_unlock(struct db *db, GError **error);

/* Whether the database has exactly the migrations that this program has. */
bool db_schema_check(struct db *db, GError **error);
