#include "db/fitness.h"

#include "db/sql.h"

#define LOSES "so a power cut would lose results that hosts were told are safe; "

/* The query has one column for each, in this order. */
static const char *const faults[] = {
    "is too old; use MariaDB 10.11 or MySQL 8.4, or later",
    "does not sync each commit, " LOSES "set innodb_flush_log_at_trx_commit = 1",
    "does not sync its binary log, " LOSES "set sync_binlog = 1",
    "logs statements, which READ COMMITTED does not allow; set binlog_format = ROW",
    "takes only small statements; set max_allowed_packet = 16M or more",
};

bool db_fitness_check(struct db *db, GError **error)
{
    /* A server runs what is in a comment that names its kind, and a version up to its own. */
    g_autoptr(SqlRows) rows = sql_query(
        db, error,
        "SELECT 0 /*M!101100 + 1 */ /*!80400 + 1 */, @@innodb_flush_log_at_trx_commit IN (1, 3), "
        "NOT @@log_bin OR @@sync_binlog = 1, NOT @@log_bin OR @@binlog_format <> 'STATEMENT', "
        "@@max_allowed_packet >= 16 << 20");

    if (!rows || !sql_next(rows))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
        if (!sql_int(rows))
            return fail(error, ERROR_INPUT, "the database server %s", faults[i]);
    return true;
}
