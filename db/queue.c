#include "db/queue.h"

#include "db/sql.h"

static bool find_queue(struct db *db, struct queue_key key, int64_t *queue_id_r, GError **error)
{
    return sql_query_int(db, queue_id_r, error,
                         "SELECT id FROM queue WHERE batch_id = %ld AND kind = %d "
                         "AND size_class = %d AND hr_class = %ld",
                         key.batch_id, key.kind, key.size_class, key.hr_class);
}

bool db_queue_open(struct db *db, struct queue_key key, int64_t *queue_id_r, GError **error)
{
    if (!find_queue(db, key, queue_id_r, error))
        return false;
    if (*queue_id_r)
        return true;
    sql_add(db,
            "INSERT INTO queue (batch_id, kind, size_class, hr_class) VALUES (%ld, %d, %d, %ld) "
            "ON DUPLICATE KEY UPDATE id = id",
            key.batch_id, key.kind, key.size_class, key.hr_class);
    return find_queue(db, key, queue_id_r, error);
}

void db_queue_add(struct db *db, const struct ready_copy *copies, size_t count)
{
    sql_list(db, "INSERT INTO ready VALUES {,}");
    for (size_t i = 0; i < count; i++)
        sql_item(db, "(%ld,%ld)", copies[i].queue_id, copies[i].task_id);
}
