#include "db/expiry.h"

#include "base/order.h"
#include "db/sql.h"
#include "db/task.h"

bool db_hosts_due(struct db *db, struct arena *arena, int64_t now, int limit, Ids *host_ids_r,
                  GError **error)
{
    g_autoptr(SqlRows) rows = sql_query(db, error,
                                        "SELECT id FROM host FORCE INDEX (check_time) "
                                        "WHERE check_time BETWEEN 1 AND %ld LIMIT %d",
                                        now, limit);

    *host_ids_r = (Ids){0};
    if (!rows)
        return false;
    db_ids_read(rows, arena, host_ids_r);
    LIST_SORT(*host_ids_r, compare_leading_int64);
    return true;
}

bool db_hosts_lock_tasks(struct db *db, struct arena *arena, Ids host_ids, HeldTasks *tasks_r,
                         GError **error)
{
    sql_list(db, "SELECT id FROM host FORCE INDEX (PRIMARY) WHERE id IN ({,}) FOR UPDATE");
    db_ids_list(db, host_ids);
    sql_list(db, "SELECT " TASK_COLUMNS " FROM task FORCE INDEX (host_id) WHERE host_id IN ({,}) "
                 "ORDER BY host_id");
    g_autoptr(SqlRows) rows = sql_rows(db);
    db_ids_list(db, host_ids);

    *tasks_r = (HeldTasks){0};
    if (!db_send(db, error))
        return false;
    while (sql_next(rows))
        db_task_read(rows, arena, LIST_ADD(arena, *tasks_r));
    return true;
}

void db_tasks_forget(struct db *db, Ids task_ids)
{
    sql_list(db, "DELETE task FROM task FORCE INDEX (PRIMARY) WHERE id IN ({,})");
    db_ids_list(db, task_ids);
}

void db_host_set_check_time(struct db *db, int64_t host_id, int64_t check_time)
{
    sql_add(db, "UPDATE host SET check_time = %ld WHERE id = %ld", check_time, host_id);
}
