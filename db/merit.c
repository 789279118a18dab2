#include "db/merit.h"

#include "base/order.h"
#include "db/host_version.h"
#include "db/sql.h"

/* credit_average_at, done where the row is, to save reading it. */
#define DECAY_AVERAGE "credit_average = credit_average * POW(2, LEAST(0, credit_time - %ld) / %g)"

void db_credit_hosts(struct db *db, Grants sums, int64_t now)
{
    sql_list(db,
             "INSERT INTO host_credit VALUES {,} ON DUPLICATE KEY UPDATE "
             "credit = credit + VALUES(credit), " DECAY_AVERAGE " + VALUES(credit_average), "
             "credit_time = VALUES(credit_time)",
             now, CREDIT_HALF_LIFE_SECONDS);
    LIST_EACH (sum, sums)
        sql_item(db, "(%ld,%g,%g,%ld)", sum->id, sum->credit, sum->credit * CREDIT_AVERAGE_GAIN,
                 now);
}

void db_credit_accounts(struct db *db, Grants sums, int64_t now)
{
    /* Two statements, because an update with a join makes its assignments in no stated order. */
    sql_list(db,
             "UPDATE account FORCE INDEX (PRIMARY) SET " DECAY_AVERAGE ", credit_time = %ld "
             "WHERE id IN ({,})",
             now, CREDIT_HALF_LIFE_SECONDS, now);
    LIST_EACH (sum, sums)
        sql_item(db, "%ld", sum->id);
    sql_list(db,
             "UPDATE ({ UNION ALL }) earned STRAIGHT_JOIN account FORCE INDEX (PRIMARY) "
             "ON id = earner SET credit = credit + amount, "
             "credit_average = credit_average + amount * %g",
             CREDIT_AVERAGE_GAIN);
    LIST_EACH (sum, sums)
        sql_item(db, "SELECT %ld earner, %g amount", sum->id, sum->credit);
}

void db_trust_gain(struct db *db, Deeds valid)
{
    LIST_SORT(valid, compare_leading_int64);
    sql_list(db, "INSERT INTO host_trust VALUES {,} "
                 "ON DUPLICATE KEY UPDATE valid_results = valid_results + 1");
    LIST_EACH (deed, valid)
        sql_item(db, "(%ld,%ld,1)", deed->host_id, deed->version_id);
}

static void list_hosts(struct db *db, Deeds deeds)
{
    LIST_SORT(deeds, compare_leading_int64);
    LIST_EACH (deed, deeds)
        if (deed == deeds.items || deed->host_id != deed[-1].host_id)
            sql_item(db, "%ld", deed->host_id);
}

void db_trust_lose(struct db *db, Deeds false_ones)
{
    sql_list(db, "DELETE host_trust FROM host_trust FORCE INDEX (PRIMARY) WHERE host_id IN ({,})");
    list_hosts(db, false_ones);
}

bool db_standings_lock(struct db *db, struct arena *arena, Deeds deeds, HostStandings *standings_r,
                       GError **error)
{
    sql_list(db, "SELECT id FROM host FORCE INDEX (PRIMARY) WHERE id IN ({,}) FOR UPDATE");
    list_hosts(db, deeds);
    sql_list(db, "SELECT host_id, " HOST_VERSION_COLUMNS " FROM host_version FORCE INDEX (PRIMARY) "
                 "WHERE host_id IN ({,}) ORDER BY host_id");
    g_autoptr(SqlRows) rows = sql_rows(db);
    list_hosts(db, deeds);

    *standings_r = (HostStandings){0};
    if (!db_send(db, error))
        return false;
    while (sql_next(rows)) {
        struct host_standing *standing = LIST_ADD(arena, *standings_r);

        standing->host_id = sql_int64(rows);
        db_host_version_read(rows, &standing->record);
    }
    return true;
}
