#include "db/lease.h"

#include "base/order.h"
#include "db/sql.h"

static void read_peers(struct sql_rows *rows, struct arena *arena, struct peers *peers_r)
{
    *peers_r = (struct peers){0};
    while (sql_next(rows)) {
        char *lanes = (char *)sql_span(rows).bytes;

        peers_r->count++;
        for (int64_t lane; (lane = g_ascii_strtoll(lanes, &lanes, 10));)
            *LIST_ADD(arena, peers_r->busy_lanes) = lane;
    }
    LIST_SORT(peers_r->busy_lanes, compare_leading_int64);
}

static bool bury_feeders(struct db *db, struct arena *arena, struct sql_rows *dead, GError **error)
{
    Ids ids = {0};

    db_ids_read(dead, arena, &ids);
    sql_list(db, "DELETE FROM lease WHERE feeder_id IN ({,})");
    db_ids_list(db, ids);
    sql_list(db, "DELETE FROM feeder WHERE id IN ({,})");
    db_ids_list(db, ids);
    return db_send(db, error);
}

bool db_feeder_report(struct db *db, int64_t feeder_id, int life_seconds, Ids busy_lanes,
                      struct arena *arena, struct peers *peers_r, GError **error)
{
    g_autoptr(GString) lanes = g_string_new(NULL);

    LIST_EACH (lane, busy_lanes)
        g_string_append_printf(lanes, " %ld", *lane);
    db_begin(db);
    sql_add(db,
            "INSERT INTO feeder VALUES (%ld, UNIX_TIMESTAMP() + %d, %s) ON DUPLICATE KEY UPDATE "
            "end_time = VALUES(end_time), busy_lanes = VALUES(busy_lanes)",
            feeder_id, life_seconds, lanes->str);
    sql_add(db, "DELETE FROM lease WHERE feeder_id = %ld", feeder_id);
    sql_add(db, "SELECT busy_lanes FROM feeder WHERE id <> %ld AND end_time > UNIX_TIMESTAMP()",
            feeder_id);
    g_autoptr(SqlRows) living = sql_rows(db);
    sql_add(db, "SELECT id FROM feeder WHERE end_time < UNIX_TIMESTAMP() - %d", HOUR);
    g_autoptr(SqlRows) dead = sql_rows(db);

    if (!db_commit(db, error))
        return false;
    read_peers(living, arena, peers_r);
    return bury_feeders(db, arena, dead, error);
}

bool db_lease_avoid(struct db *db, int64_t feeder_id, int64_t queue_id, struct stretch *stretch,
                    GError **error)
{
    g_autoptr(SqlRows) leases =
        sql_query(db, error,
                  "SELECT STRAIGHT_JOIN first_task_id, last_task_id FROM feeder "
                  "JOIN lease ON feeder_id = id WHERE id <> %ld AND end_time > UNIX_TIMESTAMP() "
                  "AND queue_id = %ld AND last_task_id > %ld ORDER BY first_task_id",
                  feeder_id, queue_id, stretch->after);

    while (leases && sql_next(leases)) {
        int64_t first = sql_int64(leases);
        int64_t last = sql_int64(leases);

        if (first > stretch->after + 1)
            stretch->before = MIN(stretch->before, first);
        else
            stretch->after = MAX(stretch->after, last);
    }
    return leases != NULL;
}

/* Rows that another feeder is leasing are locked, and passed over. Sets *raced_r if it has
 * committed a lease on ours since the stretch was chosen. */
static bool try_to_lease(struct db *db, int64_t feeder_id, int64_t queue_id, int limit,
                         struct stretch *stretch, bool *raced_r, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    Ids ids = {0};

    db_begin(db);
    g_autoptr(SqlRows) rows =
        sql_query(db, error,
                  "SELECT task_id FROM ready FORCE INDEX (PRIMARY) WHERE queue_id = %ld "
                  "AND task_id > %ld AND task_id < %ld ORDER BY task_id LIMIT %d "
                  "FOR UPDATE SKIP LOCKED",
                  queue_id, stretch->after, stretch->before, limit);

    if (!rows)
        return false;
    db_ids_read(rows, arena, &ids);
    *raced_r = false;
    if (ids.count == 0) {
        stretch->after = stretch->before - 1;
        return db_commit(db, error);
    }
    struct stretch locked = {ids.items[0] - 1, ids.items[ids.count - 1] + 1}, unleased = locked;

    if (!db_lease_avoid(db, feeder_id, queue_id, &unleased, error))
        return false;
    *raced_r = unleased.after != locked.after || unleased.before != locked.before;
    if (*raced_r)
        return db_commit(db, error);
    sql_add(db, "REPLACE INTO lease VALUES (%ld, %ld, %ld, %ld)", feeder_id, queue_id,
            locked.after + 1, locked.before - 1);
    stretch->after = locked.after;
    if (ids.count == (size_t)limit)
        stretch->before = locked.before;
    return db_commit(db, error);
}

bool db_lease_take(struct db *db, int64_t feeder_id, int64_t queue_id, int limit,
                   struct stretch *stretch, GError **error)
{
    for (bool raced = true; raced;) {
        if (!db_lease_avoid(db, feeder_id, queue_id, stretch, error) ||
            !try_to_lease(db, feeder_id, queue_id, limit, stretch, &raced, error))
            return false;
    }
    return true;
}
