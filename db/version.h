/* Adding app versions and changing which are sent. The caller ends with db_catalog_changed. */
#pragma once

#include "db/db.h"
#include "model/catalog.h"

/* Stores the version with its files and sets its id. One that exists is an ERROR_DB_CONFLICT. */
bool db_version_add(struct db *db, struct version *version, GError **error);

/* Queues the storing of its beta and deprecated flags. */
void db_version_mark(struct db *db, const struct version *version);

/* Counts the app's unsent copies that must go to one kind of host: to this one, or with hr_class 0
 * to any particular kind. */
bool db_count_bound_copies(struct db *db, int64_t app_id, int64_t hr_class, int64_t *count_r,
                           GError **error);
