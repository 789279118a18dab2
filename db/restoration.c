#include "db/restoration.h"

#include "db/sql.h"

/* Clients keep ids in an int, so near its end a gap takes only a part of what is left. */
static int64_t id_after_gap(int64_t last_id, int64_t gap)
{
    return last_id + 1 + CLAMP((G_MAXINT32 - last_id) / 8, 0, gap);
}

bool db_restoration_record(struct db *db, const struct restoration *restoration, int64_t id_gap,
                           GError **error)
{
    int64_t last_host_id, last_account_id;

    if (!sql_query_int(db, &last_host_id, error, "SELECT MAX(id) FROM host") ||
        !sql_query_int(db, &last_account_id, error, "SELECT MAX(id) FROM account"))
        return false;
    sql_add(db, "ALTER TABLE host AUTO_INCREMENT = %ld", id_after_gap(last_host_id, id_gap));
    sql_add(db, "ALTER TABLE account AUTO_INCREMENT = %ld", id_after_gap(last_account_id, id_gap));
    sql_add(db, "DELETE FROM feeder");
    sql_add(db, "DELETE FROM lease");
    sql_add(db, "DELETE FROM web_session");
    sql_add(db,
            "UPDATE project SET restore_tag = %s, restore_time = %ld, "
            "restore_job_id = IF(restore_job_id > 0, restore_job_id, next_job_id)",
            restoration->tag, restoration->time);
    return db_send(db, error);
}
