#include "db/host_list.h"

#include "db/sql.h"

#define SELECT_HOSTS                                                                               \
    "SELECT STRAIGHT_JOIN host.id, contact_time, (SELECT COUNT(*) FROM task WHERE task.host_id = " \
    "host.id), "                                                                                   \
    "email, domain_name, platform, gpu_model, usable_cpus, usable_memory, host_credit.credit "     \
    "FROM host_profile JOIN host ON host.id = host_profile.host_id "                               \
    "JOIN account ON account.id = host.account_id LEFT JOIN host_credit ON host_credit.host_id = " \
    "host.id "
#define NEWEST "ORDER BY host_profile.host_id DESC LIMIT %d"

bool db_hosts_list(struct db *db, const char *email, int limit, struct arena *arena,
                   HostSummaries *hosts_r, GError **error)
{
    g_autoptr(SqlRows) rows =
        email ? sql_query(db, error,
                          SELECT_HOSTS "WHERE host_profile.account_id = (SELECT id FROM account "
                                       "WHERE email = %s) " NEWEST,
                          email, limit)
              : sql_query(db, error, SELECT_HOSTS NEWEST, limit);

    *hosts_r = (HostSummaries){0};
    while (rows && sql_next(rows)) {
        struct host_summary *host = LIST_ADD(arena, *hosts_r);

        host->id = sql_int64(rows);
        host->contact_time = sql_int64(rows);
        host->tasks = sql_int64(rows);
        host->email = sql_text(rows, arena);
        host->name = sql_text(rows, arena);
        host->platform = sql_text(rows, arena);
        host->gpu_model = sql_text(rows, arena);
        host->cpus = sql_int(rows);
        host->memory_bytes = sql_real(rows);
        host->credit = sql_real(rows);
    }
    return rows != NULL;
}
