/* The numbers by which processes learn that the catalog or the queues have changed. */
#pragma once

#include "db/db.h"

struct generations {
    int64_t catalog, queue;
};

bool db_read_generations(struct db *db, struct generations *generations_r, GError **error);

/* Queue these last in the transaction that makes the change. The second is for a batch whose
 * queues gained rows, or whose state or priority changed; the third for one queue that gained rows.
 */
void db_catalog_changed(struct db *db);
void db_batch_queues_changed(struct db *db, int64_t batch_id);
void db_queue_changed(struct db *db, int64_t queue_id);
