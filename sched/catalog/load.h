/* Builds a catalog from the database and the project's folder. */
#pragma once

#include "db/db.h"
#include "model/catalog.h"

/* The caller owns the result. Call it outside any transaction. Returns NULL on failure. */
struct catalog *catalog_load(struct db *db, const char *dir, GError **error);
