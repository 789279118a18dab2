/* Rows of host_version. Whoever changes one has locked its host. */
#pragma once

#include "db/db.h"
#include "model/visit.h"

struct sql_rows;

/* What db_host_version_read takes from a row. */
#define HOST_VERSION_COLUMNS                                                                       \
    "version_id, samples, seconds_per_fpop, streak, day, sent_today, budget"

void db_host_version_read(struct sql_rows *rows, struct host_version *record_r);

/* Queue a write with the first, and give it its rows with the second. */
void db_host_versions_store(struct db *db);
void db_host_version_item(struct db *db, int64_t host_id, const struct host_version *record);
