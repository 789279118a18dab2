#include "db/own_tasks.h"

#include "db/sql.h"
#include "model/progress.h"

/* `copy` is a row of task or result. */
#define SENDING_COLUMNS                                                                            \
    "copy.host_id, copy.account_id, batch.app_id, version_id, sent_time, job.name, domain_name, "  \
    "marks, job.fpops, avg_ncpus"
#define HELD_COLUMNS "copy.id, " SENDING_COLUMNS ", deadline, flags, copy.name"
#define ENDED_COLUMNS                                                                              \
    "copy.task_id, " SENDING_COLUMNS ", outcome, copy.exit_status, copy.end_time, cpu_seconds, "   \
    "elapsed_seconds, peak_memory_bytes"
#define WITH_JOB(id) " JOIN job ON job.id = " id " DIV " G_STRINGIFY(JOB_MAX_COPIES) JOB_DETAILS
#define JOB_DETAILS                                                                                \
    " JOIN batch ON batch.id = job.batch_id "                                                      \
    "LEFT JOIN host_profile ON host_profile.host_id = copy.host_id "

/* The ids of an owner's hosts. It takes the account's id, and the host's twice. */
#define OWNERS_HOSTS "host_profile.account_id = %ld AND (%ld = 0 OR host_profile.host_id = %ld)"
/* Takes a place's end_time, and then all of the place. */
#define AFTER_PLACE                                                                                \
    "end_time <= %ld AND (end_time, result.host_id, task_id) < (%ld, %ld, %ld) "                   \
    "ORDER BY end_time DESC, task_id DESC"

static void read_sending(struct sql_rows *rows, struct arena *arena, struct own_task *task_r)
{
    task_r->id = sql_int64(rows);
    task_r->host_id = sql_int64(rows);
    task_r->account_id = sql_int64(rows);
    task_r->app_id = sql_int64(rows);
    task_r->version_id = sql_int64(rows);
    task_r->sent_time = sql_int64(rows);
    task_r->job_name = sql_text(rows, arena);
    task_r->host_name = sql_text(rows, arena);
    struct span marks = sql_span(rows);
    size_t copy = (size_t)task_copy(task_r->id);
    task_r->mark = (char)(copy < marks.length ? marks.bytes[copy] : MARK_PENDING);
    task_r->fpops = sql_real(rows);
    task_r->avg_ncpus = sql_real(rows);
}

static void read_held(struct sql_rows *rows, struct arena *arena, struct own_task *task_r)
{
    read_sending(rows, arena, task_r);
    task_r->deadline = sql_int64(rows);
    task_r->flags = sql_int(rows);
    task_r->name = sql_text(rows, arena);
}

static void read_ended(struct sql_rows *rows, struct arena *arena, struct own_task *task_r)
{
    read_sending(rows, arena, task_r);
    task_r->ended = true;
    task_r->outcome = (enum outcome)sql_int(rows);
    task_r->exit_status = sql_int(rows);
    task_r->end_time = sql_int64(rows);
    task_r->cpu_seconds = sql_real(rows);
    task_r->elapsed_seconds = sql_real(rows);
    task_r->peak_memory_bytes = sql_real(rows);
}

bool db_own_tasks_held(struct db *db, struct arena *arena, struct task_owner owner, int offset,
                       int limit, OwnTasks *tasks_r, GError **error)
{
    g_autoptr(SqlRows) rows =
        sql_query(db, error,
                  "SELECT STRAIGHT_JOIN " HELD_COLUMNS " FROM (SELECT STRAIGHT_JOIN task.id "
                  "FROM host_profile JOIN task USING (host_id) WHERE " OWNERS_HOSTS
                  " ORDER BY task.id DESC LIMIT %d, %d) AS page JOIN task AS copy "
                  "ON copy.id = page.id" WITH_JOB("copy.id") "ORDER BY copy.id DESC",
                  owner.account_id, owner.host_id, owner.host_id, offset, limit);

    *tasks_r = (OwnTasks){0};
    while (rows && sql_next(rows))
        read_held(rows, arena, LIST_ADD(arena, *tasks_r));
    return rows;
}

/* Results are indexed by host alone, since another index would slow every report. The next N
 * results lie among the next N of each of the N hosts whose own next result comes first. */
bool db_own_tasks_ended(struct db *db, struct arena *arena, struct task_owner owner,
                        struct ended_place after, int limit, OwnTasks *tasks_r, GError **error)
{
    g_autoptr(SqlRows) hosts =
        sql_query(db, error,
                  "SELECT host_id, (SELECT end_time FROM result FORCE INDEX (host_id) "
                  "WHERE result.host_id = host_profile.host_id AND " AFTER_PLACE " LIMIT 1) "
                  "AS latest FROM host_profile WHERE " OWNERS_HOSTS
                  " ORDER BY latest DESC, host_id DESC LIMIT %d",
                  after.end_time, after.end_time, after.host_id, after.task_id, owner.account_id,
                  owner.host_id, owner.host_id, limit);

    *tasks_r = (OwnTasks){0};
    if (!hosts)
        return false;
    sql_list(db,
             "SELECT STRAIGHT_JOIN " ENDED_COLUMNS " FROM (SELECT task_id FROM ({ UNION ALL }) "
             "AS candidate ORDER BY end_time DESC, host_id DESC, task_id DESC LIMIT %d) AS page "
             "JOIN result AS copy ON copy.task_id = page.task_id" WITH_JOB("copy.task_id") //
             "ORDER BY copy.end_time DESC, copy.host_id DESC, copy.task_id DESC",
             limit);
    g_autoptr(SqlRows) rows = sql_rows(db);
    while (sql_next(hosts))
        sql_item(db,
                 "(SELECT end_time, host_id, task_id FROM result FORCE INDEX (host_id) "
                 "WHERE host_id = %ld AND " AFTER_PLACE " LIMIT %d)",
                 sql_int64(hosts), after.end_time, after.end_time, after.host_id, after.task_id,
                 limit);
    if (!db_send(db, error))
        return false;
    while (sql_next(rows))
        read_ended(rows, arena, LIST_ADD(arena, *tasks_r));
    return true;
}

bool db_own_task(struct db *db, struct arena *arena, int64_t id, struct own_task *task_r,
                 GError **error)
{
    sql_add(db,
            "SELECT " HELD_COLUMNS " FROM task AS copy" WITH_JOB("copy.id") "WHERE copy.id = %ld",
            id);
    g_autoptr(SqlRows) held = sql_rows(db);
    g_autoptr(SqlRows) ended =
        sql_query(db, error,
                  "SELECT " ENDED_COLUMNS ", stderr FROM result AS copy" WITH_JOB("copy.task_id") //
                  "WHERE copy.task_id = %ld",
                  id);

    *task_r = (struct own_task){0};
    if (ended && sql_next(ended)) {
        read_ended(ended, arena, task_r);
        task_r->stderr_out = sql_span(ended);
        task_r->stderr_out.bytes =
            arena_copy(arena, task_r->stderr_out.bytes, task_r->stderr_out.length);
    } else if (ended && sql_next(held)) {
        read_held(held, arena, task_r);
    }
    return ended;
}
