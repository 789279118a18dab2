#include "db/session.h"

#include "db/sql.h"

#define EXPIRED_AT_ONCE 20

/* The token itself never goes to the server, whose logs might keep it. */
static char *digest_of(const char *token)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, token, -1);
}

bool db_session_start(struct db *db, const char *token, int64_t account_id, int64_t now,
                      int64_t end_time, GError **error)
{
    g_autofree char *digest = digest_of(token);

    sql_add(db, "DELETE FROM web_session WHERE end_time <= %ld ORDER BY end_time LIMIT %d", now,
            EXPIRED_AT_ONCE);
    sql_add(db, "INSERT INTO web_session (digest, account_id, end_time) VALUES (%s, %ld, %ld)",
            digest, account_id, end_time);
    return db_send(db, error);
}

bool db_session_find(struct db *db, struct arena *arena, const char *token, int64_t now,
                     struct visitor *visitor_r, GError **error)
{
    g_autofree char *digest = digest_of(token);
    g_autoptr(SqlRows) rows =
        sql_query(db, error,
                  "SELECT id, name, admin FROM web_session JOIN account ON id = account_id "
                  "WHERE digest = %s AND end_time > %ld AND NOT banned",
                  digest, now);

    *visitor_r = (struct visitor){0};
    if (rows && sql_next(rows)) {
        visitor_r->id = sql_int64(rows);
        visitor_r->name = sql_text(rows, arena);
        visitor_r->admin = sql_int(rows);
    }
    return rows;
}

bool db_session_end(struct db *db, const char *token, GError **error)
{
    g_autofree char *digest = digest_of(token);

    sql_add(db, "DELETE FROM web_session WHERE digest = %s", digest);
    return db_send(db, error);
}

void db_sessions_end(struct db *db, int64_t account_id)
{
    sql_add(db, "DELETE FROM web_session WHERE account_id = %ld", account_id);
}
