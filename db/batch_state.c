#include "db/batch_state.h"

#include "db/generation.h"
#include "db/sql.h"

void db_batch_state_read(struct sql_rows *rows, struct arena *arena, struct batch *batch_r)
{
    batch_r->id = sql_int64(rows);
    batch_r->name = sql_text(rows, arena);
    batch_r->app_id = sql_int64(rows);
    batch_r->state = (enum batch_state)sql_int(rows);
    batch_r->pause_reason = sql_text(rows, arena);
    batch_r->jobs = sql_int64(rows);
    batch_r->done = sql_int64(rows);
    batch_r->failed = sql_int64(rows);
    batch_r->cancelled = sql_int64(rows);
    batch_r->phase = (enum batch_phase)sql_int(rows);
    batch_r->proven = sql_int(rows);
    batch_r->early_failures = sql_int(rows);
    batch_r->turnaround = sql_real(rows);
    batch_r->start_time = sql_int64(rows);
    batch_r->pace = sql_real(rows);
    batch_r->end_time = sql_int64(rows);
}

bool db_batch_state_load(struct db *db, struct arena *arena, int64_t batch_id, bool lock,
                         struct batch *batch_r, GError **error)
{
#define SELECT_BATCH "SELECT " BATCH_STATE_COLUMNS " FROM batch WHERE id = %ld"
    g_autoptr(SqlRows) rows =
        sql_query(db, error, lock ? SELECT_BATCH " FOR UPDATE" : SELECT_BATCH, batch_id);

    if (!rows)
        return false;
    if (!sql_next(rows))
        return fail(error, ERROR_DB, "batch %ld is not in the database", batch_id);
    db_batch_state_read(rows, arena, batch_r);
    return true;
}

bool db_batch_has_order(struct db *db, int64_t batch_id, bool *has_order_r, GError **error)
{
    int64_t found = 0;
    bool ok = sql_query_int(db, &found, error, "SELECT 1 FROM batch_order WHERE batch_id = %ld",
                            batch_id);

    *has_order_r = found;
    return ok;
}

struct act {
    int64_t batch_id;
    enum batch_action action;
};

static bool check_action(struct db *db, const struct batch *batch, enum batch_action action,
                         GError **error)
{
    bool has_order;

    if (batch->state != BATCH_CANCELLED || action == BATCH_CANCEL)
        return true;
    if (action != BATCH_RETRY)
        return fail(error, ERROR_INPUT,
                    "batch %s was cancelled; to run its jobs, submit them under new names",
                    batch->name);
    if (!db_batch_has_order(db, batch->id, &has_order, error))
        return false;
    return !has_order ||
           fail(error, ERROR_INPUT,
                "batch %s is still being cancelled; try again when that has finished", batch->name);
}

static enum batch_state state_after(const struct batch *batch, enum batch_action action)
{
    if (action == BATCH_CANCEL)
        return BATCH_CANCELLED;
    if (action == BATCH_RETRY && (batch->state == BATCH_PAUSED || batch->failed == 0))
        return batch->state;
    return action == BATCH_PAUSE ? BATCH_PAUSED : BATCH_ACTIVE;
}

static bool apply_action(struct db *db, void *context, GError **error)
{
    const struct act *act = context;
    g_autoptr(Arena) arena = arena_new();
    struct batch batch = {0};

    if (!db_batch_state_load(db, arena, act->batch_id, true, &batch, error) ||
        !check_action(db, &batch, act->action, error))
        return false;
    if (act->action == BATCH_CANCEL || act->action == BATCH_RETRY)
        sql_add(db, "REPLACE INTO batch_order VALUES (%ld, %d, 0)", batch.id, act->action);

    enum batch_state state = state_after(&batch, act->action);
    if (state != batch.state) {
        sql_add(db,
                "UPDATE batch SET state = %d, pause_reason = '', early_failures = 0 WHERE id = %ld",
                state, batch.id);
        db_batch_queues_changed(db, batch.id);
    }
    return true;
}

bool db_batch_act(struct db *db, int64_t batch_id, enum batch_action action, GError **error)
{
    return db_transact(db, apply_action, &(struct act){batch_id, action}, error);
}

bool db_batch_failure_groups(struct db *db, struct arena *arena, int64_t batch_id, int limit,
                             FailureGroups *groups_r, GError **error)
{
    g_autoptr(SqlRows) rows =
        sql_query(db, error,
                  "SELECT cause, exit_status, tasks, jobs, "
                  "(SELECT name FROM job WHERE id = example_job_id) FROM batch_failure "
                  "WHERE batch_id = %ld AND tasks + jobs > 0 "
                  "ORDER BY jobs DESC, tasks DESC, cause, exit_status LIMIT %d",
                  batch_id, limit);

    *groups_r = (FailureGroups){0};
    while (rows && sql_next(rows)) {
        struct failure_group *group = LIST_ADD(arena, *groups_r);

        group->failure.cause = (enum failure_cause)sql_int(rows);
        group->failure.exit_status = sql_int(rows);
        group->tasks = sql_int64(rows);
        group->jobs = sql_int64(rows);
        group->example_job = sql_text(rows, arena);
    }
    return rows != NULL;
}

bool db_batch_job_ranges(struct db *db, struct arena *arena, int64_t batch_id, JobRanges *ranges_r,
                         GError **error)
{
    g_autoptr(SqlRows) rows = sql_query(db, error,
                                        "SELECT first_job_id, last_job_id FROM batch_span "
                                        "WHERE batch_id = %ld ORDER BY first_job_id",
                                        batch_id);

    *ranges_r = (JobRanges){0};
    while (rows && sql_next(rows)) {
        struct job_range *range = LIST_ADD(arena, *ranges_r);

        range->first = sql_int64(rows);
        range->last = sql_int64(rows);
    }
    return rows != NULL;
}
