#include "db/history.h"

#include "db/sql.h"

const struct history_range history_ranges[] = {
    {"hours", "3 hours", 60},
    {"days", "2 days", 15 * 60},
    {"month", "Month", 4 * HOUR},
    {"year", "Year", 2 * DAY},
};

struct history_sample history_sample_of(const struct app_work *work, int64_t time)
{
    return (struct history_sample){time,       work->ready,  work->running,
                                   work->done, work->failed, work->backlog};
}

bool db_history_store(struct db *db, const struct survey *survey, GError **error)
{
    db_begin(db);
    sql_list(db, "INSERT INTO history VALUES {,} ON DUPLICATE KEY UPDATE time = VALUES(time), "
                 "ready = VALUES(ready), running = VALUES(running), done = VALUES(done), "
                 "failed = VALUES(failed), backlog = VALUES(backlog)");
    for (int i = 0; i < HISTORY_RANGES; i++) {
        int step = history_ranges[i].step_seconds;

        LIST_EACH (app, survey->apps)
            sql_item(db, "(%d,%ld,%ld,%ld,%ld,%ld,%ld,%ld,%ld)", step,
                     survey->time / step % HISTORY_SLOTS, app->id, survey->time, app->ready,
                     app->running, app->done, app->failed, app->backlog);
    }
    return db_commit(db, error);
}

bool db_history_read(struct db *db, struct arena *arena, const struct history_range *range,
                     int64_t app_id, int64_t now, History *history_r, GError **error)
{
    g_autoptr(SqlRows) rows = sql_query(
        db, error,
        "SELECT time, SUM(ready), SUM(running), SUM(done), SUM(failed), SUM(backlog) FROM history "
        "WHERE step_seconds = %d AND time > %ld AND time < %ld AND (%ld = 0 OR app_id = %ld) "
        "GROUP BY 1 ORDER BY 1",
        range->step_seconds, now - (int64_t)HISTORY_SLOTS * range->step_seconds, now, app_id,
        app_id);

    *history_r = (History){0};
    while (rows && sql_next(rows)) {
        struct history_sample *sample = LIST_ADD(arena, *history_r);

        sample->time = sql_int64(rows);
        sample->ready = sql_int64(rows);
        sample->running = sql_int64(rows);
        sample->done = sql_int64(rows);
        sample->failed = sql_int64(rows);
        sample->backlog = sql_int64(rows);
    }
    return rows;
}
