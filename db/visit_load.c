/* What every request reads. */
#include "db/visit.h"

#include "base/secret.h"
#include "db/host_version.h"
#include "db/sql.h"
#include "db/task.h"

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

#define ACCOUNT_COLUMNS                                                                            \
    "id, name, email_hash, cross_project_id, create_time, prefs, venue, feed_token, "              \
    "global_prefs_time, banned, credit, credit_average, credit_time"

static struct account read_account(struct sql_rows *rows, struct arena *arena)
{
    struct account account = {0};

    account.id = sql_int64(rows);
    account.name = sql_text(rows, arena);
    account.email_hash = sql_text(rows, arena);
    account.cross_project_id = sql_text(rows, arena);
    account.create_time = sql_int64(rows);
    account.prefs_xml = sql_text(rows, arena);
    account.venue = sql_text(rows, arena);
    account.feed_token = sql_text(rows, arena);
    account.global_prefs_time = sql_int64(rows);
    account.banned = sql_int(rows);
    account.credit = read_credit(rows);
    return account;
}

/* Each row is a key and its account, for every visit that came with that key. */
static void read_accounts(struct sql_rows *rows, const Visits *visits)
{
    while (sql_next(rows)) {
        struct span key = sql_span(rows);

        LIST_EACH (each, *visits) {
            struct visit *visit = *each;
            const char *given = visit->request->authenticator;

            if (!secret_equal(given, key.bytes))
                continue;
            sql_rewind(rows, 1);
            visit->account = read_account(rows, visit->arena);
            visit->account.authenticator = given;
        }
    }
}

static void read_host(struct sql_rows *rows, struct visit *visit)
{
    struct host_record *host = &visit->host;

    host->account_id = sql_int64(rows);
    host->create_time = sql_int64(rows);
    host->rpc_seqno = sql_int64(rows);
    host->contact_time = sql_int64(rows);
    host->work_request_time = sql_int64(rows);
    host->check_time = sql_int64(rows);
    host->profile_hash = sql_int64(rows);
    host->has_mail = sql_int(rows);
    host->venue = sql_text(rows, visit->arena);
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
    "profile_hash, has_mail, venue FROM host FORCE INDEX (PRIMARY) WHERE id IN ({,})"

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
             "SELECT authenticator, " ACCOUNT_COLUMNS " FROM account WHERE key_digest IN ({,})");
    g_autoptr(SqlRows) accounts = sql_rows(db);
    LIST_EACH (visit, *visits)
        if (!(*visit)->weak_key)
            list_key(db, (*visit)->request->authenticator);
    sql_list(db, "SELECT weak_key, " ACCOUNT_COLUMNS " FROM account WHERE id IN ({,})");
    g_autoptr(SqlRows) weak_accounts = sql_rows(db);
    LIST_EACH (visit, *visits)
        if ((*visit)->weak_key)
            sql_item(db, "%ld", weak_key_owner((*visit)->request->authenticator));
    if (!db_send(db, error))
        return false;

    read_accounts(accounts, visits);
    read_accounts(weak_accounts, visits);
    while (sql_next(hosts))
        read_host(hosts, visit_of_host(visits, sql_int64(hosts)));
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
