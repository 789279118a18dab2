#include "db/usage.h"

#include "db/sql.h"

bool db_usage_read(struct db *db, struct arena *arena, SubmitterUsages *usages_r, GError **error)
{
    g_autoptr(SqlRows) rows = sql_query(
        db, error, "SELECT submitter_id, cpu, memory, gpu, time FROM submitter_usage ORDER BY 1");

    *usages_r = (SubmitterUsages){0};
    while (rows && sql_next(rows)) {
        struct submitter_usage *row = LIST_ADD(arena, *usages_r);

        row->submitter_id = sql_int64(rows);
        row->usage.cpu = sql_real(rows);
        row->usage.memory = sql_real(rows);
        row->usage.gpu = sql_real(rows);
        row->time = sql_int64(rows);
    }
    return rows != NULL;
}

#define DECAY_AND_ADD(column)                                                                      \
    column " = GREATEST(0, VALUES(" column ") + " column                                           \
           " * POW(0.5, GREATEST(0, VALUES(time) - time) * %g)), "

void db_usage_add(struct db *db, const SubmitterUsages *charges, double half_life_seconds)
{
    double rate = 1 / half_life_seconds;

    sql_list(db,
             "INSERT INTO submitter_usage VALUES {,} ON DUPLICATE KEY UPDATE " DECAY_AND_ADD("cpu")
                 DECAY_AND_ADD("memory") DECAY_AND_ADD("gpu") "time = VALUES(time)",
             rate, rate, rate);
    LIST_EACH (row, *charges)
        sql_item(db, "(%ld,%g,%g,%g,%ld)", row->submitter_id, row->usage.cpu, row->usage.memory,
                 row->usage.gpu, row->time);
}
