#include "db/trickle_view.h"

#include "db/sql.h"
#include "model/job.h"

/* Ids are chosen first, so that only the chosen bodies are read. */
#define SELECT_TRICKLES(order)                                                                     \
    "SELECT STRAIGHT_JOIN id, host_id, task_name, time, body FROM (SELECT id FROM trickle_up "     \
    "WHERE id > %ld AND (%ld = 0 OR task_id BETWEEN %ld AND %ld) ORDER BY id " order " LIMIT %d) " \
    "AS chosen JOIN trickle_up USING (id) ORDER BY id"

bool db_trickles_received(struct db *db, struct arena *arena, struct trickle_filter filter,
                          TrickleRows *rows_r, GError **error)
{
    g_autoptr(SqlRows) rows =
        sql_query(db, error, filter.after_id < 0 ? SELECT_TRICKLES("DESC") : SELECT_TRICKLES("ASC"),
                  filter.after_id, filter.job_id, task_id_of(filter.job_id, 0),
                  task_id_of(filter.job_id, JOB_MAX_COPIES - 1), filter.limit);

    *rows_r = (TrickleRows){0};
    while (rows && sql_next(rows)) {
        struct trickle_row *row = LIST_ADD(arena, *rows_r);

        row->id = sql_int64(rows);
        row->host_id = sql_int64(rows);
        row->trickle.task_name = sql_text(rows, arena);
        row->trickle.time = sql_int64(rows);
        struct span body = sql_span(rows);

        row->trickle.body = (struct span){arena_copy(arena, body.bytes, body.length), body.length};
    }
    return rows;
}

void db_trickle_post(struct db *db, int64_t host_id, int64_t task_id, int64_t time,
                     const char *body)
{
    /* First, for the lock: the scheduler clears the flag and takes the rows under it. */
    sql_add(db, "UPDATE host SET has_mail = 1 WHERE id = %ld", host_id);
    /* A client names the app's file after the time, so two messages must not share one. */
    sql_add(db,
            "INSERT INTO trickle_down (host_id, task_name, time, body) SELECT host_id, name, "
            "GREATEST(%ld, COALESCE(MAX(mail.time), 0) + 1), %s FROM task LEFT JOIN trickle_down "
            "mail USING (host_id) WHERE task.id = %ld GROUP BY host_id, name",
            time, body, task_id);
}
