/* Publishes accounts' and hosts' credit in the project's folder stats/, for statistics sites.
 * The files are written under hidden names, and renamed once all are whole. */
#pragma once

#include "base/layout.h"
#include "db/db.h"
#include "model/catalog.h"
#include "model/statistics.h"

/* Waits for an export that is under way, and makes another. dir is the project's folder. */
bool statistics_export(struct db *db, const struct catalog *catalog, const char *dir,
                       struct listed_totals *totals_r, GError **error);

/* For a service to call often. Exports if the files are a day old, or an hour old and something has
 * been withdrawn since. Removes them if accounts.export_statistics is off. Gives up quietly when
 * the service stops. */
bool statistics_keep_up(struct db *db, const struct catalog *catalog, GError **error);
