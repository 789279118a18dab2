/* Adding and changing apps. */
#pragma once

#include "db/catalog.h"

/* Each queues its statements. For a name that is taken, the send is an ERROR_DB_CONFLICT. */
void db_app_add(struct db *db, const struct app *app, const struct app_templates *templates);

/* A template whose bytes are NULL stays as it is. */
void db_app_update(struct db *db, const struct app *app, const struct app_templates *templates);

/* Nobody can change the app until the transaction ends. */
bool db_app_hold_input_template(struct db *db, struct arena *arena, int64_t app_id,
                                struct span *xml_r, GError **error);

struct app_jobs {
    int64_t total, open, failed;
};

bool db_app_jobs(struct db *db, int64_t app_id, struct app_jobs *jobs_r, GError **error);
