#include "db/budget.h"

#include "db/sql.h"

bool db_budgets_read(struct db *db, struct arena *arena, int64_t version_id, int64_t host_id,
                     int limit, HostBudgets *budgets_r, GError **error)
{
    g_autoptr(SqlRows) rows =
        sql_query(db, error,
                  "SELECT v.host_id, p.gpu_model, p.os_name, v.budget FROM host_version v "
                  "LEFT JOIN host_profile p ON p.host_id = v.host_id "
                  "WHERE v.version_id = %ld AND (%ld = 0 OR v.host_id = %ld) ORDER BY v.host_id "
                  "DESC LIMIT %d",
                  version_id, host_id, host_id, limit);

    *budgets_r = (HostBudgets){0};
    while (rows && sql_next(rows)) {
        struct host_budget *host = LIST_ADD(arena, *budgets_r);

        host->host_id = sql_int64(rows);
        host->gpu_model = sql_text(rows, arena);
        host->os_name = sql_text(rows, arena);
        budget_decode(sql_span(rows), &host->budget);
    }
    return rows != NULL;
}

void db_budget_pin(struct db *db, int64_t version_id, double ncpus)
{
    sql_add(db, "UPDATE version SET pinned_ncpus = %g WHERE id = %ld", ncpus, version_id);
}

void db_budget_bound(struct db *db, int64_t version_id, double min_ncpus, double max_ncpus)
{
    sql_add(db, "UPDATE version SET min_ncpus = %g, max_ncpus = %g WHERE id = %ld", min_ncpus,
            max_ncpus, version_id);
}
