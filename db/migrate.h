/* The schema's numbered migrations. Each program is built knowing their names, and the scripts are
 * installed as share/tender/sql/NAME.sql. In a script, each statement's ';' ends a line. */
#pragma once

#include "db/db.h"

struct migration {
    int number;
    const char *name; /* such as "002_volunteers" */
    bool begun;       /* and cut off */
};

typedef LIST(struct migration) Migrations;

/* Those that the database lacks, in order. Refuses a schema that is newer than this program. */
bool db_migrations_pending(struct db *db, struct arena *arena, Migrations *pending_r,
                           GError **error);

/* Applies them under a lock, carrying on where an earlier run was cut off. Other sessions may go
 * on working meanwhile. Refuses a newer schema. */
bool db_migrate(struct db *db, GError **error);

/* The same, leaving out those above `last`: for a backup that an older Tender took. */
bool db_migrate_through(struct db *db, int last, GError **error);

/* The highest number that this program has. */
int db_migration_latest(void);

/* Keeps other sessions from migrating. Unlocking also ends any transaction. */
bool db_migration_lock(struct db *db, GError **error);
bool db_migration_unlock(struct db *db, GError **error);

/* Whether the database has exactly the migrations that this program has. */
bool db_schema_check(struct db *db, GError **error);
