/* CPU budgets as the admin sees and bounds them. */
#pragma once

#include "db/db.h"
#include "model/budget.h"
#include "model/catalog.h"

struct host_budget {
    int64_t host_id;
    const char *gpu_model, *os_name;
    struct budget budget;
};

typedef LIST(struct host_budget) HostBudgets;

/* Of the newest hosts that have had this version, at most `limit`, newest first. With a host_id
 * other than 0, of that host alone. */
bool db_budgets_read(struct db *db, struct arena *arena, int64_t version_id, int64_t host_id,
                     int limit, HostBudgets *budgets_r, GError **error);

/* The run time of one host's successes that were sent with one avg_ncpus. */
struct budget_run {
    int64_t host_id;
    double avg_ncpus, seconds;
    int64_t results;
};

typedef LIST(struct budget_run) BudgetRuns;

/* Of these hosts' results of the version that were reported since then; the highest id first. */
bool db_budget_runs(struct db *db, struct arena *arena, int64_t version_id, HostBudgets hosts,
                    int64_t since, BudgetRuns *runs_r, GError **error);

/* Queue these, and db_catalog_changed after them. 0 is for none. */
void db_budget_pin(struct db *db, int64_t version_id, double ncpus);
void db_budget_bound(struct db *db, int64_t version_id, double min_ncpus, double max_ncpus);
