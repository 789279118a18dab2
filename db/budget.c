#include "db/budget.h"

#include "db/sql.h"
#include "model/task.h"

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

bool db_budget_runs(struct db *db, struct arena *arena, int64_t version_id, HostBudgets hosts,
                    int64_t since, BudgetRuns *runs_r, GError **error)
{
    sql_list(db,
             "SELECT host_id, avg_ncpus, SUM(elapsed_seconds), COUNT(*) FROM result "
             "FORCE INDEX (host_id) WHERE host_id IN ({,}) AND end_time >= %ld "
             "AND version_id = %ld AND outcome = %d GROUP BY 1, 2 ORDER BY 1 DESC",
             since, version_id, OUTCOME_SUCCESS);
    g_autoptr(SqlRows) rows = sql_rows(db);
    LIST_EACH (host, hosts)
        if (host->budget.sample_count)
            sql_item(db, "%ld", host->host_id);

    *runs_r = (BudgetRuns){0};
    if (!db_send(db, error))
        return false;
    while (sql_next(rows)) {
        struct budget_run *run = LIST_ADD(arena, *runs_r);

        run->host_id = sql_int64(rows);
        run->avg_ncpus = sql_real(rows);
        run->seconds = sql_real(rows);
        run->results = sql_int64(rows);
    }
    return true;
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
