#include "db/own_hosts.h"

#include "db/sql.h"

#define SELECT_HOSTS                                                                               \
    "SELECT STRAIGHT_JOIN host.id, host.account_id, host.contact_time, "                           \
    "(SELECT COUNT(*) FROM task WHERE task.host_id = host.id), domain_name, os_name, gpu_model, "  \
    "host.venue, usable_cpus, usable_memory, credit FROM "
#define DETAILS                                                                                    \
    " JOIN host_profile ON host_profile.host_id = host.id "                                        \
    "LEFT JOIN host_credit ON host_credit.host_id = host.id "

static void read_host(struct sql_rows *rows, struct arena *arena, struct own_host *host_r)
{
    host_r->id = sql_int64(rows);
    host_r->account_id = sql_int64(rows);
    host_r->contact_time = sql_int64(rows);
    host_r->tasks = sql_int64(rows);
    host_r->name = sql_text(rows, arena);
    host_r->os_name = sql_text(rows, arena);
    host_r->gpu_model = sql_text(rows, arena);
    host_r->venue = sql_text(rows, arena);
    host_r->cpus = sql_int(rows);
    host_r->memory_bytes = sql_real(rows);
    host_r->credit = sql_real(rows);
    if (!*host_r->name)
        host_r->name = arena_printf(arena, "Computer %ld", host_r->id);
}

bool db_own_hosts(struct db *db, struct arena *arena, int64_t account_id, int offset, int limit,
                  OwnHosts *hosts_r, GError **error)
{
    g_autoptr(SqlRows) rows = sql_query(
        db, error,
        SELECT_HOSTS "(SELECT STRAIGHT_JOIN id FROM host_profile JOIN host ON id = host_id "
                     "WHERE host_profile.account_id = %ld ORDER BY contact_time DESC, id DESC "
                     "LIMIT %d, %d) AS page JOIN host ON host.id = page.id" DETAILS
                     "ORDER BY host.contact_time DESC, host.id DESC",
        account_id, offset, limit);

    *hosts_r = (OwnHosts){0};
    while (rows && sql_next(rows))
        read_host(rows, arena, LIST_ADD(arena, *hosts_r));
    return rows;
}

bool db_own_host(struct db *db, struct arena *arena, int64_t id, struct own_host *host_r,
                 GError **error)
{
    g_autoptr(SqlRows) rows =
        sql_query(db, error, SELECT_HOSTS "host" DETAILS "WHERE host.id = %ld", id);

    *host_r = (struct own_host){0};
    if (rows && sql_next(rows))
        read_host(rows, arena, host_r);
    return rows;
}
