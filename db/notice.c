#include "db/notice.h"

#include "db/sql.h"

#define FEED_NOTICES 50
#define SELECT_NOTICES                                                                             \
    "SELECT id, time, account_id, title, body, link FROM notice WHERE time > %ld "

bool db_notice_add(struct db *db, struct notice *notice, GError **error)
{
    sql_add(db, "DELETE FROM notice WHERE time <= %ld", notice->time - NOTICE_LIFE_SECONDS);
    g_autoptr(SqlRows) added = sql_query(
        db, error,
        "INSERT INTO notice (time, account_id, title, body, link) VALUES (%ld, %ld, %s, %s, %s)",
        notice->time, notice->account_id, notice->title, notice->body, notice->link);

    if (added)
        notice->id = sql_rows_insert_id(added);
    return added;
}

bool db_notice_remove(struct db *db, int64_t id, bool *found_r, GError **error)
{
    g_autoptr(SqlRows) removed = sql_query(db, error, "DELETE FROM notice WHERE id = %ld", id);

    *found_r = removed && sql_rows_matched(removed) > 0;
    return removed;
}

static bool read_notices(struct sql_rows *rows, struct arena *arena, Notices *notices_r)
{
    *notices_r = (Notices){0};
    while (rows && sql_next(rows)) {
        struct notice *notice = LIST_ADD(arena, *notices_r);

        notice->id = sql_int64(rows);
        notice->time = sql_int64(rows);
        notice->account_id = sql_int64(rows);
        notice->title = sql_text(rows, arena);
        notice->body = sql_text(rows, arena);
        notice->link = sql_text(rows, arena);
    }
    return rows;
}

bool db_notices_list(struct db *db, struct arena *arena, int64_t now, Notices *notices_r,
                     GError **error)
{
    g_autoptr(SqlRows) rows =
        sql_query(db, error, SELECT_NOTICES "ORDER BY id DESC", now - NOTICE_LIFE_SECONDS);

    return read_notices(rows, arena, notices_r);
}

bool db_notices_feed(struct db *db, struct arena *arena, int64_t account_id, int64_t now,
                     Notices *notices_r, GError **error)
{
    g_autoptr(SqlRows) rows = sql_query(
        db, error, SELECT_NOTICES "AND account_id IN (0, %ld) ORDER BY time DESC, id DESC LIMIT %d",
        now - NOTICE_LIFE_SECONDS, account_id, FEED_NOTICES);

    return read_notices(rows, arena, notices_r);
}
