#include "db/host_view.h"

#include "db/sql.h"
#include "model/job.h"

#define RECENT_RESULTS 500

bool db_host_view(struct db *db, struct arena *arena, int64_t host_id, struct host_view *view_r,
                  GError **error)
{
    sql_add(db, "SELECT resource, time, reason FROM host_refusal WHERE host_id = %ld", host_id);
    g_autoptr(SqlRows) refusals = sql_rows(db);
    g_autoptr(SqlRows) recent = sql_query(
        db, error,
        "SELECT STRAIGHT_JOIN version_id, MAX(sent_time), AVG(fpops) FROM (SELECT task_id, "
        "version_id, sent_time FROM result FORCE INDEX (host_id) WHERE host_id = %ld "
        "ORDER BY end_time DESC LIMIT %d) AS few JOIN job ON job.id = task_id DIV %d GROUP BY 1",
        host_id, RECENT_RESULTS, JOB_MAX_COPIES);

    *view_r = (struct host_view){0};
    while (recent && sql_next(refusals)) {
        struct host_refusal *refusal = LIST_ADD(arena, view_r->refusals);

        refusal->gpu_type = sql_text(refusals, arena);
        refusal->time = sql_int64(refusals);
        refusal->reason = sql_text(refusals, arena);
    }
    while (recent && sql_next(recent)) {
        struct recent_work *work = LIST_ADD(arena, view_r->recent);

        work->version_id = sql_int64(recent);
        work->sent_time = sql_int64(recent);
        work->fpops = sql_real(recent);
    }
    return recent;
}

bool db_host_owner(struct db *db, int64_t host_id, int64_t *account_id_r, GError **error)
{
    return sql_query_int(db, account_id_r, error, "SELECT account_id FROM host WHERE id = %ld",
                         host_id);
}
