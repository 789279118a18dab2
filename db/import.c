#include "db/import.h"

#include "db/sql.h"

bool db_import_finds_data(struct db *db, bool *found_r, GError **error)
{
    int64_t found = 0;
    bool asked = sql_query_int(
        db, &found, error, "SELECT EXISTS (SELECT 1 FROM app) OR EXISTS (SELECT 1 FROM account)");

    *found_r = found;
    return asked;
}

bool db_import_app_id(struct db *db, const char *name, int64_t *id_r, GError **error)
{
    return sql_query_int(db, id_r, error, "SELECT id FROM app WHERE name = %s", name);
}

bool db_import_submitter_id(struct db *db, int64_t batch_id, int64_t *id_r, GError **error)
{
    return sql_query_int(db, id_r, error, "SELECT submitter_id FROM batch WHERE id = %ld",
                         batch_id);
}

bool db_import_taken_addresses(struct db *db, struct arena *arena, Users users, GHashTable *taken,
                               GError **error)
{
    sql_list(db, "SELECT email FROM account WHERE email IN ({,})");
    g_autoptr(SqlRows) rows = sql_rows(db);

    LIST_EACH (user, users)
        sql_item(db, "%s", user->email);
    if (!db_send(db, error))
        return false;
    while (sql_next(rows))
        g_hash_table_add(taken, (char *)sql_text(rows, arena));
    return true;
}

void db_import_users(struct db *db, Users users)
{
    sql_list(db, "INSERT INTO account (id, email, email_hash, name, authenticator, "
                 "cross_project_id, create_time, prefs, credit, credit_average, credit_time, "
                 "password, weak_key, feed_token, venue, global_prefs, global_prefs_time, "
                 "consent_time, listing) VALUES {,}");
    LIST_EACH (user, users) {
        const struct account *account = &user->account;

        sql_item(db, "(%ld,%s,%s,%s,%s,%s,%ld,%s,%g,%g,%ld,%s,%s,%s,%s,%s,%ld,%ld,%d)", account->id,
                 user->email, account->email_hash, account->name, account->authenticator,
                 account->cross_project_id, account->create_time, account->prefs_xml,
                 account->credit.total, account->credit.average, account->credit.average_time,
                 user->password, user->weak_key, account->feed_token, account->venue,
                 account->global_prefs_xml, account->global_prefs_time, user->consent_time,
                 user->listing);
    }
}

void db_import_hosts(struct db *db, const Visits *visits)
{
    sql_list(db, "INSERT INTO host (id, account_id, create_time, venue) VALUES {,}");
    LIST_EACH (visit, *visits) {
        const struct host_record *host = &(*visit)->host;

        if (*host->venue)
            sql_item(db, "(%ld,%ld,%ld,%s)", host->id, host->account_id, host->create_time,
                     host->venue);
    }
    sql_list(db, "INSERT INTO host_credit VALUES {,}");
    LIST_EACH (visit, *visits) {
        const struct host_record *host = &(*visit)->host;

        if (host->credit.total > 0)
            sql_item(db, "(%ld,%g,%g,%ld)", host->id, host->credit.total, host->credit.average,
                     host->credit.average_time);
    }
}

void db_import_name_no_venue(struct db *db, const char *venue)
{
    sql_add(db,
            "UPDATE account STRAIGHT_JOIN host_profile ON host_profile.account_id = account.id "
            "STRAIGHT_JOIN host ON host.id = host_id SET host.venue = %s "
            "WHERE account.venue <> '' AND host.venue = ''",
            venue);
}

void db_import_jobs(struct db *db, const struct imported_job *jobs, size_t count)
{
    int done = 0, cancelled = 0;

    sql_list(db, "INSERT INTO job (id, name, batch_id, fpops, memory_bytes, disk_bytes, args, "
                 "inputs, state, copies, marks, hr_class) VALUES {,}");
    for (const struct imported_job *job = jobs; job < jobs + count; job++) {
        const struct progress *progress = &job->progress;

        sql_item(db, "(%ld,%s,%ld,%g,%g,%g,%s,%s,%d,%d,%s,%ld)", job->id, job->text.name,
                 job->batch_id, job->size.fpops, job->size.memory_bytes, job->size.disk_bytes,
                 job->text.args, job->text.inputs, progress->state, (int)strlen(progress->marks),
                 progress->marks, progress->hr_class);
        done += progress->state == JOB_DONE;
        cancelled += progress->state == JOB_CANCELLED;
    }
    if (done || cancelled)
        sql_add(db,
                "UPDATE batch SET done = done + %d, cancelled = cancelled + %d, "
                "end_time = create_time WHERE id = %ld",
                done, cancelled, jobs->batch_id);
}

void db_import_replicas(struct db *db, const struct task *const *tasks, size_t count)
{
    sql_list(db, "INSERT INTO replica VALUES {,} ON DUPLICATE KEY UPDATE job_id = job_id");
    for (size_t i = 0; i < count; i++)
        sql_item(db, "(%ld,%ld)", task_job_id(tasks[i]->id), tasks[i]->account_id);
}

void db_import_pause_batch(struct db *db, int64_t batch_id)
{
    sql_add(db, "UPDATE batch SET state = %d WHERE id = %ld", BATCH_PAUSED, batch_id);
}

void db_import_watch_deadlines(struct db *db)
{
    sql_add(db, "UPDATE host JOIN (SELECT host_id, GREATEST(MIN(deadline), 1) AS due FROM task "
                "GROUP BY host_id) AS earliest ON host_id = id SET check_time = due");
}
