#include "db/app.h"

#include "db/generation.h"
#include "db/sql.h"

#define APP_ASSIGNMENTS                                                                            \
    "title = %s, quorum = %d, adaptive = %d, homogeneity = %d, max_errors = %d, max_total = %d, "  \
    "max_successes = %d, delay_seconds = %g, non_cpu_intensive = %d, validator = %d, "             \
    "validator_program = %s, assimilator_program = %s"
#define APP_VALUES(app)                                                                            \
    (app)->title, (app)->quorum, (app)->adaptive, (app)->homogeneity, (app)->max_errors,           \
        (app)->max_total, (app)->max_successes, (app)->delay_seconds, (app)->non_cpu_intensive,    \
        (app)->validator, (app)->validator_program, (app)->assimilator_program

static void store_templates(struct db *db, const char *name, const struct app_templates *templates)
{
    if (templates->input.bytes)
        sql_add(db, "UPDATE app SET input_template = %.*s WHERE name = %s",
                SQL_SPAN(templates->input), name);
    if (templates->output.bytes)
        sql_add(db, "UPDATE app SET output_template = %.*s WHERE name = %s",
                SQL_SPAN(templates->output), name);
}

void db_app_add(struct db *db, const struct app *app, const struct app_templates *templates)
{
    sql_add(db,
            "INSERT INTO app SET name = %s, input_template = '', output_template = "
            "'', " APP_ASSIGNMENTS,
            app->name, APP_VALUES(app));
    store_templates(db, app->name, templates);
    db_catalog_changed(db);
}

void db_app_update(struct db *db, const struct app *app, const struct app_templates *templates)
{
    sql_add(db, "UPDATE app SET " APP_ASSIGNMENTS " WHERE id = %ld", APP_VALUES(app), app->id);
    store_templates(db, app->name, templates);
    db_catalog_changed(db);
}

bool db_app_hold_input_template(struct db *db, struct arena *arena, int64_t app_id,
                                struct span *xml_r, GError **error)
{
    g_autoptr(SqlRows) rows = sql_query(
        db, error, "SELECT input_template FROM app WHERE id = %ld LOCK IN SHARE MODE", app_id);

    *xml_r = span_of(rows && sql_next(rows) ? sql_text(rows, arena) : "");
    return rows;
}

bool db_app_jobs(struct db *db, int64_t app_id, struct app_jobs *jobs_r, GError **error)
{
    g_autoptr(SqlRows) rows =
        sql_query(db, error,
                  "SELECT SUM(jobs), SUM(jobs - done - failed - cancelled), SUM(failed) "
                  "FROM batch WHERE app_id = %ld",
                  app_id);

    *jobs_r = (struct app_jobs){0};
    if (rows && sql_next(rows)) {
        jobs_r->total = sql_int64(rows);
        jobs_r->open = sql_int64(rows);
        jobs_r->failed = sql_int64(rows);
    }
    return rows;
}
