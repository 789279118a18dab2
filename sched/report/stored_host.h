/* A host as it last described itself. */
#pragma once

#include "db/db.h"
#include "model/visit.h"

/* A request from it that asks for nothing, and has its tasks on record taken as held.
 * *request_r is NULL if there is no such host. */
bool stored_host_request(struct db *db, struct arena *arena, int64_t host_id,
                         struct request **request_r, GError **error);

/* Once a visit has been loaded for that request: brings its versions up to date. */
void stored_host_recall_versions(const struct visit *visit, struct request *request);
