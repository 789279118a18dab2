#include "db/restoration.h"

#include "db/sql.h"

/* Clients keep ids in an int, so near its end a gap takes only a part of what is left. */
static int64_t id_after_gap(int64_t next_id, int64_t gap)
{
    return next_id + CLAMP((G_MAXINT32 - next_id) / 8, 0, gap);
}

/* MySQL caches this once it has been asked, and in a new database it has not. */
static bool read_next_id(struct db *db, const char *table, int64_t *id_r, GError **error)
{
    return sql_query_int(db, id_r, error,
                         "SELECT auto_increment FROM information_schema.tables "
                         "WHERE table_schema = DATABASE() AND table_name = %s",
                         table);
}

bool db_restoration_record(struct db *db, const struct restoration *restoration, int64_t id_gap,
                           GError **error)
{
    int64_t host_id, account_id, trickle_id;

    if (!read_next_id(db, "host", &host_id, error) ||
        !read_next_id(db, "account", &account_id, error) ||
        !read_next_id(db, "trickle_up", &trickle_id, error))
        return false;
    sql_add(db, "ALTER TABLE host AUTO_INCREMENT = %ld", id_after_gap(host_id, id_gap));
    sql_add(db, "ALTER TABLE account AUTO_INCREMENT = %ld", id_after_gap(account_id, id_gap));
    sql_add(db, "ALTER TABLE trickle_up AUTO_INCREMENT = %ld", trickle_id + id_gap);
    sql_add(db, "DELETE FROM feeder");
    sql_add(db, "DELETE FROM lease");
    sql_add(db, "DELETE FROM web_session");
    sql_add(db,
            "UPDATE project SET restore_tag = %s, restore_time = %ld, "
            "restore_job_id = IF(restore_job_id > 0, restore_job_id, next_job_id)",
            restoration->tag, restoration->time);
    return db_send(db, error);
}
