#include "db/generation.h"

#include "db/sql.h"

#define NEXT_QUEUE_GENERATION "UPDATE project SET queue_generation = queue_generation + 1"
#define STAMP_QUEUES "UPDATE queue SET generation = (SELECT queue_generation FROM project) WHERE "

bool db_read_generations(struct db *db, struct generations *generations_r, GError **error)
{
    g_autoptr(SqlRows) rows =
        sql_query(db, error, "SELECT catalog_generation, queue_generation FROM project");

    if (!rows)
        return false;
    if (!sql_next(rows))
        return fail(error, ERROR_DB, "the project table is empty");
    generations_r->catalog = sql_int64(rows);
    generations_r->queue = sql_int64(rows);
    return true;
}

void db_catalog_changed(struct db *db)
{
    sql_add(db, "UPDATE project SET catalog_generation = catalog_generation + 1");
}

void db_batch_queues_changed(struct db *db, int64_t batch_id)
{
    sql_add(db, NEXT_QUEUE_GENERATION);
    sql_add(db, STAMP_QUEUES "batch_id = %ld", batch_id);
}

void db_queue_changed(struct db *db, int64_t queue_id)
{
    sql_add(db, NEXT_QUEUE_GENERATION);
    sql_add(db, STAMP_QUEUES "id = %ld", queue_id);
}
