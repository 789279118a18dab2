#include "db/statistics.h"

#include "db/sql.h"
#include "db/user.h"

#define ROWS_AT_ONCE 500

/* Each query gives the members of struct listed, as many as it has. */
static void add_query(struct db *db, enum listed_table table, int64_t after_id)
{
    if (table == LISTED_USERS)
        sql_add(
            db,
            "SELECT id, cross_project_id, email, create_time, credit, credit_average, "
            "credit_time, name FROM account "
            "WHERE id > %ld AND credit > 0 AND NOT banned AND listing <> %d ORDER BY id LIMIT %d",
            after_id, LISTING_NONE, ROWS_AT_ONCE);
    else if (table == LISTED_HOSTS)
        /* A host that was moved here, and has not called since, has upstream's hashed cpid.
         * Left to scan a small account table, the server would join and sort all the remaining
         * hosts for each few. */
        sql_add(db,
                "SELECT STRAIGHT_JOIN c.host_id, cpid, IF(profile_hash, email, ''), h.create_time, "
                "c.credit, c.credit_average, c.credit_time, '', a.id, contact_time, "
                "UNCOMPRESS(request) FROM host_credit c JOIN host h ON h.id = c.host_id "
                "JOIN account a FORCE INDEX (PRIMARY) ON a.id = h.account_id "
                "JOIN host_profile p ON p.host_id = h.id "
                "WHERE c.host_id > %ld AND c.credit > 0 AND NOT banned AND listing = %d "
                "ORDER BY c.host_id LIMIT %d",
                after_id, LISTING_ALL, ROWS_AT_ONCE);
    else if (table == LISTED_DELETED_USERS)
        sql_add(db,
                "SELECT id, public_cpid FROM deleted_account WHERE id > %ld ORDER BY id LIMIT %d",
                after_id, ROWS_AT_ONCE);
    else
        sql_add(db, "SELECT id, public_cpid FROM deleted_host WHERE id > %ld ORDER BY id LIMIT %d",
                after_id, ROWS_AT_ONCE);
}

static void read_row(struct sql_rows *rows, struct arena *arena, enum listed_table table,
                     struct listed *row)
{
    row->id = sql_int64(rows);
    row->cpid = sql_text(rows, arena);
    row->email = "";
    if (table != LISTED_USERS && table != LISTED_HOSTS)
        return;
    row->email = sql_text(rows, arena);
    row->create_time = sql_int64(rows);
    row->credit.total = sql_real(rows);
    row->credit.average = sql_real(rows);
    row->credit.average_time = sql_int64(rows);
    row->name = sql_text(rows, arena);
    if (table != LISTED_HOSTS)
        return;
    row->account_id = sql_int64(rows);
    row->contact_time = sql_int64(rows);
    row->profile = span_of(sql_text(rows, arena));
}

bool db_statistics_read(struct db *db, struct arena *arena, enum listed_table table,
                        int64_t after_id, ListedRows *rows_r, GError **error)
{
    *rows_r = (ListedRows){0};
    if (table == LISTED_TEAMS)
        return true;
    add_query(db, table, after_id);
    g_autoptr(SqlRows) rows = sql_rows(db);

    if (!db_send(db, error))
        return false;
    while (sql_next(rows))
        read_row(rows, arena, table, LIST_ADD(arena, *rows_r));
    return true;
}

void db_statistics_withdraw(struct db *db, int64_t now)
{
    sql_add(db, "INSERT INTO withdrawal VALUES (1, %ld) ON DUPLICATE KEY UPDATE time = %ld", now,
            now);
}

bool db_statistics_withdrawal_time(struct db *db, int64_t *time_r, GError **error)
{
    g_autoptr(SqlRows) rows = sql_query(db, error, "SELECT time FROM withdrawal");

    *time_r = rows && sql_next(rows) ? sql_int64(rows) : 0;
    return rows;
}
