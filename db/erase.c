#include "db/erase.h"

#include "db/sql.h"

#define RESULTS_AT_ONCE 1000

bool db_account_hosts(struct db *db, struct arena *arena, int64_t account_id,
                      HostIdentities *hosts_r, GError **error)
{
    g_autoptr(SqlRows) rows = sql_query(
        db, error, "SELECT host_id, cpid FROM host_profile WHERE account_id = %ld ORDER BY host_id",
        account_id);

    *hosts_r = (HostIdentities){0};
    while (rows && sql_next(rows)) {
        struct host_identity *host = LIST_ADD(arena, *hosts_r);

        host->id = sql_int64(rows);
        host->cpid = sql_text(rows, arena);
    }
    return rows;
}

void db_deletion_begin(struct db *db, struct deletion deletion, const char *cpid,
                       HostIdentities hosts)
{
    int64_t id = deletion.account_id;

    sql_add(db, "DELETE FROM account WHERE id = %ld", id);
    sql_add(db, "DELETE FROM notice WHERE account_id = %ld", id);
    sql_add(db, "REPLACE INTO deleted_account VALUES (%ld, %s, %ld, 0)", id, cpid, deletion.time);
    sql_list(db, "REPLACE INTO deleted_host VALUES {,}");
    LIST_EACH (host, hosts)
        sql_item(db, "(%ld,%ld,%s)", host->id, id, host->cpid);
}

bool db_deletion_due(struct db *db, int64_t now, struct deletion *deletion_r, GError **error)
{
    g_autoptr(SqlRows) rows =
        sql_query(db, error,
                  "SELECT id, time FROM deleted_account "
                  "WHERE sweep_time <= %ld AND id NOT IN (SELECT id FROM account) "
                  "ORDER BY sweep_time LIMIT 1",
                  now);

    *deletion_r = (struct deletion){0};
    if (rows && sql_next(rows)) {
        deletion_r->account_id = sql_int64(rows);
        deletion_r->time = sql_int64(rows);
    }
    return rows;
}

bool db_host_erase_stderr(struct db *db, int64_t host_id, struct result_cursor *cursor,
                          GError **error)
{
    db_begin(db);
    g_autoptr(SqlRows) rows =
        sql_query(db, error,
                  "SELECT end_time, task_id FROM result WHERE host_id = %ld AND (end_time > %ld OR "
                  "(end_time = %ld AND task_id > %ld)) ORDER BY end_time, task_id LIMIT %d",
                  host_id, cursor->end_time, cursor->end_time, cursor->task_id, RESULTS_AT_ONCE);
    int count = 0;

    if (!rows)
        return false;
    sql_list(db, "UPDATE result FORCE INDEX (PRIMARY) SET stderr = '' WHERE task_id IN ({,})");
    for (; sql_next(rows); count++) {
        cursor->end_time = sql_int64(rows);
        cursor->task_id = sql_int64(rows);
        sql_item(db, "%ld", cursor->task_id);
    }
    cursor->finished = count < RESULTS_AT_ONCE;
    return db_commit(db, error);
}

bool db_host_erase(struct db *db, int64_t host_id, GError **error)
{
    db_begin(db);
    sql_add(db, "DELETE FROM host WHERE id = %ld", host_id);
    sql_add(db, "DELETE FROM host_version WHERE host_id = %ld", host_id);
    sql_add(db, "DELETE FROM host_trust WHERE host_id = %ld", host_id);
    sql_add(db, "DELETE FROM host_credit WHERE host_id = %ld", host_id);
    sql_add(db, "DELETE FROM host_refusal WHERE host_id = %ld", host_id);
    sql_add(db, "DELETE FROM trickle_up WHERE host_id = %ld", host_id);
    sql_add(db, "DELETE FROM trickle_down WHERE host_id = %ld", host_id);
    sql_add(db, "DELETE FROM host_profile WHERE host_id = %ld", host_id);
    return db_commit(db, error);
}

bool db_deletion_swept(struct db *db, int64_t account_id, int64_t next_time, GError **error)
{
    db_begin(db);
    sql_add(db, "DELETE FROM budget_vote WHERE account_id = %ld", account_id);
    if (next_time) {
        sql_add(db, "UPDATE deleted_account SET sweep_time = %ld WHERE id = %ld", next_time,
                account_id);
    } else {
        sql_add(db, "DELETE FROM deleted_account WHERE id = %ld", account_id);
        sql_add(db, "DELETE FROM deleted_host WHERE account_id = %ld", account_id);
    }
    return db_commit(db, error);
}
