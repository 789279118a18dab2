/* What every request reads. */
#include "db/visit.h"

#include "db/host_version.h"
#include "db/sql.h"
#include "db/task.h"

#include <openssl/crypto.h>

static struct visit *visit_of_host(const Visits *visits, int64_t host_id)
{
    LIST_EACH (visit, *visits)
        if ((*visit)->host.id == host_id)
            return *visit;
    g_assert_not_reached();
}

static struct credit read_credit(struct sql_rows *rows)
{
    struct credit credit;

    credit.total = sql_real(rows);
    credit.average = sql_real(rows);
    credit.average_time = sql_int64(rows);
    return credit;
}

static void read_account(struct sql_rows *rows, const Visits *visits)
{
    struct span key = sql_span(rows);
    struct account account = {0};

    account.id = sql_int64(rows);
    account.name = sql_span(rows).bytes;
    account.email_hash = sql_span(rows).bytes;
    account.cross_project_id = sql_span(rows).bytes;
    account.create_time = sql_int64(rows);
    account.prefs_xml = sql_span(rows).bytes;
    account.credit = read_credit(rows);
    LIST_EACH (each, *visits) {
        struct visit *visit = *each;

        if (strlen(visit->request->authenticator) != key.length ||
            CRYPTO_memcmp(visit->request->authenticator, key.bytes, key.length) != 0)
            continue;
        visit->account = account;
        visit->account.authenticator = visit->request->authenticator;
        visit->account.name = arena_text(visit->arena, account.name);
        visit->account.email_hash = arena_text(visit->arena, account.email_hash);
        visit->account.cross_project_id = arena_text(visit->arena, account.cross_project_id);
        visit->account.prefs_xml = arena_text(visit->arena, account.prefs_xml);
    }
}

static void read_host(struct sql_rows *rows, struct host_record *host)
{
    host->account_id = sql_int64(rows);
    host->create_time = sql_int64(rows);
    host->rpc_seqno = sql_int64(rows);
    host->contact_time = sql_int64(rows);
    host->work_request_time = sql_int64(rows);
    host->check_time = sql_int64(rows);
    host->profile_hash = sql_int64(rows);
    host->has_mail = sql_int(rows);
}

/* Completes the statement that was just listed with the visits' hosts. */
static struct sql_rows *list_hosts(struct db *db, const Visits *visits)
{
    struct sql_rows *rows = sql_rows(db);

    LIST_EACH (visit, *visits)
        if ((*visit)->host.id)
            sql_item(db, "%ld", (*visit)->host.id);
    return rows;
}

static void list_key(struct db *db, const char *key)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    char digest[32];

    g_checksum_update(checksum, (const guchar *)key, -1);
    g_checksum_get_digest(checksum, (guint8 *)digest, &(gsize){sizeof digest});
    sql_item(db, "%.*s", (int)sizeof digest, digest);
}

#define SELECT_HOSTS                                                                               \
    "SELECT id, account_id, create_time, rpc_seqno, contact_time, work_request_time, check_time, " \
    "profile_hash, has_mail FROM host FORCE INDEX (PRIMARY) WHERE id IN ({,})"

bool db_visits_load(struct db *db, const Visits *visits, bool lock, GError **error)
{
    sql_list(db, lock ? SELECT_HOSTS " FOR UPDATE" : SELECT_HOSTS);
    g_autoptr(SqlRows) hosts = list_hosts(db, visits);
    sql_list(db, "SELECT host_id, " TASK_COLUMNS
                 " FROM task FORCE INDEX (host_id) WHERE host_id IN ({,})");
    g_autoptr(SqlRows) tasks = list_hosts(db, visits);
    /* A host that has credit has a record of the version that earned it. */
    sql_list(db, "SELECT host_id, " HOST_VERSION_COLUMNS ", credit, credit_average, credit_time "
                 "FROM host_version LEFT JOIN host_credit USING (host_id) WHERE host_id IN ({,})");
    g_autoptr(SqlRows) versions = list_hosts(db, visits);
    sql_list(db,
             "SELECT authenticator, id, name, email_hash, cross_project_id, create_time, prefs, "
             "credit, credit_average, credit_time FROM account WHERE key_digest IN ({,})");
    g_autoptr(SqlRows) accounts = sql_rows(db);
    LIST_EACH (visit, *visits)
        list_key(db, (*visit)->request->authenticator);
    if (!db_send(db, error))
        return false;

    while (sql_next(accounts))
        read_account(accounts, visits);
    while (sql_next(hosts))
        read_host(hosts, &visit_of_host(visits, sql_int64(hosts))->host);
    while (sql_next(tasks)) {
        struct visit *visit = visit_of_host(visits, sql_int64(tasks));

        db_task_read(tasks, visit->arena, LIST_ADD(visit->arena, visit->tasks));
    }
    while (sql_next(versions)) {
        struct visit *visit = visit_of_host(visits, sql_int64(versions));
        struct host_version *record = arena_make(visit->arena, struct host_version, 1);

        db_host_version_read(versions, record);
        visit->host.credit = read_credit(versions);
        *LIST_ADD(visit->arena, visit->versions) = record;
    }
    LIST_EACH (visit, *visits)
        if (!(*visit)->host.account_id)
            (*visit)->host.id = 0;
    return true;
}
