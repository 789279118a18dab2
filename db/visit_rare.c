/* What only some requests read, each with a round trip of its own. */
#include "db/visit.h"

#include "db/sql.h"
#include "db/task.h"

#define VOTES_SAMPLED 101
#define MAIL_PER_REPLY 100

/* An imported host has its id hashed with the account's address, until its first request. */
bool db_host_find_twin(struct db *db, const struct visit *visit, int64_t *host_id_r, GError **error)
{
    const struct host *host = &visit->request->host;
    g_autoptr(SqlRows) account =
        sql_query(db, error, "SELECT CONCAT(%s, email) FROM account WHERE id = %ld", host->cpid,
                  visit->account.id);

    if (!account)
        return false;
    g_autofree char *hashed = g_compute_checksum_for_string(
        G_CHECKSUM_MD5, sql_next(account) ? sql_span(account).bytes : "", -1);

    return sql_query_int(db, host_id_r, error,
                         "SELECT MAX(host_id) FROM host_profile FORCE INDEX (account_id) "
                         "WHERE account_id = %ld "
                         "AND cpid IN (%s, %s) AND cpid <> '' AND domain_name = LEFT(%s, 255)",
                         visit->account.id, host->cpid, hashed, host->domain_name);
}

bool db_host_create(struct db *db, int64_t account_id, int64_t now, int64_t *host_id_r,
                    GError **error)
{
    g_autoptr(SqlRows) inserted = sql_query(
        db, error, "INSERT INTO host (account_id, create_time) VALUES (%ld, %ld)", account_id, now);

    *host_id_r = inserted ? sql_rows_insert_id(inserted) : 0;
    return inserted != NULL;
}

/* A task is named JOB_COPY, so the job's name leads to the range of its tasks' ids. */
bool db_visit_adopt_tasks(struct db *db, struct visit *visit, const char *const *names,
                          size_t count, GError **error)
{
    g_autoptr(GHashTable) wanted = g_hash_table_new(g_str_hash, g_str_equal);

    sql_list(db, "SELECT id FROM job WHERE name IN ({,})");
    g_autoptr(SqlRows) jobs = sql_rows(db);
    for (size_t i = 0; i < count; i++) {
        const char *copy = strrchr(names[i], '_');

        if (copy && g_hash_table_add(wanted, (char *)names[i]))
            sql_item(db, "%.*s", (int)(copy - names[i]), names[i]);
    }
    if (!db_send(db, error))
        return false;

    sql_list(db,
             "SELECT " TASK_COLUMNS
             " FROM task FORCE INDEX (PRIMARY) WHERE ({ OR }) AND account_id = %ld",
             visit->account.id);
    g_autoptr(SqlRows) tasks = sql_rows(db);
    while (sql_next(jobs)) {
        int64_t job_id = sql_int64(jobs);

        sql_item(db, "id BETWEEN %ld AND %ld", task_id_of(job_id, 0),
                 task_id_of(job_id, JOB_MAX_COPIES - 1));
    }
    if (!db_send(db, error))
        return false;
    while (sql_next(tasks)) {
        struct task task;

        db_task_read(tasks, visit->arena, &task);
        if (g_hash_table_remove(wanted, task.name))
            *LIST_ADD(visit->arena, visit->tasks) = task;
    }
    return true;
}

bool db_jobs_read(struct db *db, const int64_t *job_ids, size_t count, struct arena *arena,
                  void (*found)(int64_t job_id, struct job_size size, struct job_text text,
                                void *context),
                  void *context, GError **error)
{
    sql_list(db, "SELECT id, " JOB_COLUMNS " FROM job WHERE id IN ({,})");
    g_autoptr(SqlRows) rows = sql_rows(db);
    for (size_t i = 0; i < count; i++)
        sql_item(db, "%ld", job_ids[i]);
    if (!db_send(db, error))
        return false;
    while (sql_next(rows)) {
        int64_t job_id = sql_int64(rows);
        struct job_size size;
        struct job_text text;

        db_job_read(rows, arena, &size, &text);
        found(job_id, size, text, context);
    }
    return true;
}

bool db_visit_load_global_prefs(struct db *db, struct visit *visit, GError **error)
{
    g_autoptr(SqlRows) rows =
        sql_query(db, error, "SELECT global_prefs FROM account WHERE id = %ld", visit->account.id);

    if (rows && sql_next(rows))
        visit->account.global_prefs_xml = sql_text(rows, visit->arena);
    return rows != NULL;
}

bool db_visit_take_mail(struct db *db, struct visit *visit, GError **error)
{
    g_autoptr(SqlRows) rows = sql_query(db, error,
                                        "SELECT id, task_name, time, body FROM trickle_down WHERE "
                                        "host_id = %ld ORDER BY id LIMIT %d",
                                        visit->host.id, MAIL_PER_REPLY);

    if (!rows)
        return false;
    sql_list(db, "DELETE FROM trickle_down WHERE id IN ({,})");
    while (sql_next(rows)) {
        struct trickle *trickle = LIST_ADD(visit->arena, visit->reply.trickles);

        sql_item(db, "%ld", sql_int64(rows));
        trickle->task_name = sql_text(rows, visit->arena);
        trickle->time = sql_int64(rows);
        trickle->body = span_of(sql_text(rows, visit->arena));
    }
    visit->host.has_mail = visit->reply.trickles.count == MAIL_PER_REPLY;
    return true;
}

bool db_visit_check_sticky_files(struct db *db, struct visit *visit, GError **error)
{
    g_autoptr(GHashTable) needed = g_hash_table_new(g_str_hash, g_str_equal);

    sql_list(db, "SELECT name FROM input_file WHERE name IN ({,}) AND (uses > 0 OR keep)");
    g_autoptr(SqlRows) rows = sql_rows(db);
    LIST_EACH (name, visit->request->sticky_files)
        if (job_input_is_name(*name))
            sql_item(db, "%s", *name);
    if (!db_send(db, error))
        return false;
    while (sql_next(rows))
        g_hash_table_add(needed, (char *)sql_span(rows).bytes);
    LIST_EACH (name, visit->request->sticky_files)
        if (job_input_is_name(*name) && !g_hash_table_contains(needed, *name))
            *LIST_ADD(visit->arena, visit->reply.files_to_delete) = *name;
    return true;
}

bool db_votes_read(struct db *db, struct arena *arena, int64_t version_id, const char *gpu_model,
                   const char *os, BudgetVotes *votes_r, GError **error)
{
    g_autoptr(SqlRows) rows = sql_query(
        db, error,
        "SELECT gpu_model, os, account_id, cpu_load, avg_ncpus FROM budget_vote WHERE version_id = "
        "%ld "
        "AND (%d OR gpu_model = LEFT(%s, 255)) AND (%d OR os = LEFT(%s, 255)) LIMIT %d",
        version_id, !gpu_model, gpu_model ? gpu_model : "", !os, os ? os : "", VOTES_SAMPLED);

    *votes_r = (BudgetVotes){0};
    while (rows && sql_next(rows)) {
        struct budget_vote *vote = LIST_ADD(arena, *votes_r);

        vote->version_id = version_id;
        vote->gpu_model = sql_text(rows, arena);
        vote->os = sql_text(rows, arena);
        vote->account_id = sql_int64(rows);
        vote->load = sql_real(rows);
        vote->avg_ncpus = sql_real(rows);
    }
    return rows != NULL;
}

bool db_host_read_profile(struct db *db, int64_t host_id, struct arena *arena,
                          struct host_profile *profile_r, GError **error)
{
    g_autoptr(SqlRows) rows = sql_query(
        db, error,
        "SELECT UNCOMPRESS(request), authenticator, rpc_seqno FROM host "
        "JOIN host_profile ON host_id = host.id JOIN account ON account.id = host.account_id "
        "WHERE host.id = %ld",
        host_id);

    *profile_r = (struct host_profile){0};
    if (rows && sql_next(rows)) {
        profile_r->request = span_of(sql_text(rows, arena));
        profile_r->authenticator = sql_text(rows, arena);
        profile_r->rpc_seqno = sql_int64(rows);
    }
    return rows != NULL;
}
