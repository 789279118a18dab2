/* The schema's numbered migrations, installed as share/tender/sql/NNN_name.sql. */
#pragma once

#include "db/db.h"

/* Applies, in order and under a lock, those that the database lacks. Refuses a newer schema. */
bool db_migrate(struct db *db, GError **error);

/* Whether the database has exactly the migrations that this program has. */
bool db_schema_check(struct db *db, GError **error);
