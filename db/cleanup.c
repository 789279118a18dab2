#include "db/cleanup.h"

#include "db/sql.h"

#define MAX_ARCHIVED_ROWS 5000
#define MAX_ARCHIVED_STDERR_BYTES (4 << 20)

bool db_inputs_take_unused(struct db *db, struct arena *arena, int limit, Names *names_r,
                           GError **error)
{
    g_autoptr(SqlRows) rows =
        sql_query(db, error,
                  "SELECT name FROM input_file FORCE INDEX (keep) WHERE keep = 0 AND uses = 0 "
                  "LIMIT %d FOR UPDATE SKIP LOCKED",
                  limit);

    *names_r = (Names){0};
    sql_list(db, "DELETE input_file FROM input_file FORCE INDEX (PRIMARY) WHERE name IN ({,})");
    while (rows && sql_next(rows)) {
        const char *name = sql_text(rows, arena);

        *LIST_ADD(arena, *names_r) = name;
        sql_item(db, "%s", name);
    }
    return rows != NULL;
}

bool db_inputs_list_strays(struct db *db, Names names, GError **error)
{
    sql_list(db, "INSERT IGNORE INTO input_file (name, uses, keep) VALUES {,}");
    LIST_EACH (name, names)
        sql_item(db, "(%s,0,0)", *name);
    return db_send(db, error);
}

bool db_results_next(struct db *db, struct arena *arena, int64_t first, int64_t last,
                     Ids *task_ids_r, GError **error)
{
    g_autoptr(SqlRows) rows =
        sql_query(db, error,
                  "SELECT task_id, LENGTH(stderr) FROM result FORCE INDEX (PRIMARY) "
                  "WHERE task_id BETWEEN %ld AND %ld ORDER BY task_id LIMIT %d",
                  first, last, MAX_ARCHIVED_ROWS);
    int64_t bytes = 0;

    *task_ids_r = (Ids){0};
    while (rows && bytes < MAX_ARCHIVED_STDERR_BYTES && sql_next(rows)) {
        *LIST_ADD(arena, *task_ids_r) = sql_int64(rows);
        bytes += sql_int64(rows);
    }
    return rows != NULL;
}

static void read_archived(struct sql_rows *rows, struct arena *arena,
                          struct archived_result *result)
{
    result->task_id = sql_int64(rows);
    result->host_id = sql_int64(rows);
    result->account_id = sql_int64(rows);
    result->version_id = sql_int64(rows);
    result->sent_time = sql_int64(rows);
    result->end_time = sql_int64(rows);
    result->job_name = sql_text(rows, arena);
    result->mark = *sql_span(rows).bytes;
    result->exit_status = sql_int(rows);
    result->avg_ncpus = sql_real(rows);
    result->cpu_seconds = sql_real(rows);
    result->elapsed_seconds = sql_real(rows);
    result->peak_memory_bytes = sql_real(rows);

    struct span text = sql_span(rows);
    result->stderr_out = (struct span){arena_copy(arena, text.bytes, text.length), text.length};
}

bool db_results_read(struct db *db, struct arena *arena, Ids task_ids, ArchivedResults *results_r,
                     GError **error)
{
    sql_list(db,
             "SELECT task_id, host_id, account_id, version_id, sent_time, end_time, name, "
             "SUBSTRING(marks, task_id MOD %d + 1, 1), result.exit_status, avg_ncpus, cpu_seconds, "
             "elapsed_seconds, peak_memory_bytes, stderr FROM result FORCE INDEX (PRIMARY) "
             "STRAIGHT_JOIN job ON job.id = task_id DIV %d WHERE task_id IN ({,}) ORDER BY task_id",
             JOB_MAX_COPIES, JOB_MAX_COPIES);
    g_autoptr(SqlRows) rows = sql_rows(db);

    db_ids_list(db, task_ids);
    *results_r = (ArchivedResults){0};
    if (!db_send(db, error))
        return false;
    while (sql_next(rows))
        read_archived(rows, arena, LIST_ADD(arena, *results_r));
    return true;
}

bool db_results_delete(struct db *db, Ids task_ids, GError **error)
{
    db_begin(db);
    sql_list(db, "DELETE result FROM result FORCE INDEX (PRIMARY) WHERE task_id IN ({,})");
    db_ids_list(db, task_ids);
    return db_commit(db, error);
}
