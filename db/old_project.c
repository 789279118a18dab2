#include "db/old_project.h"

#include "base/order.h"
#include "db/old_columns.h"

#include <stdlib.h>

#define PAGE_ROWS 2000
#define PAGE_RUNS 50000
#define SAMPLES 200
#define MAX_TEMPLATES 10000

/* Upstream "deletes" an account by spoiling its key. */
#define LIVE_USER "LEFT(COALESCE(user.authenticator, ''), 8) <> 'deleted_'"
#define OPEN_WORKUNIT "assimilate_state IN (0, 1) AND error_mask = 0"

/* For the rows of one page, whose first member is their id. */
#define FIND(list, id)                                                                             \
    bsearch(&(int64_t){id}, (list).items, (list).count, sizeof *(list).items, compare_leading_int64)

struct old_db {
    struct db *db;
    struct old_table app, version, user, host, workunit, result;
    LIST(const char *) tables;
    int64_t export_needs_consent;
};

static bool has_table(const struct old_db *old, const char *name)
{
    LIST_EACH (table, old->tables)
        if (g_str_equal(*table, name))
            return true;
    return false;
}

static bool list_tables(struct old_db *old, struct arena *arena, GError **error)
{
    g_autoptr(SqlRows) rows =
        sql_query(old->db, error,
                  "SELECT table_name FROM information_schema.tables WHERE table_schema = "
                  "DATABASE() AND table_type = 'BASE TABLE' ORDER BY 1");

    while (rows && sql_next(rows))
        *LIST_ADD(arena, old->tables) = sql_text(rows, arena);
    return rows != NULL;
}

struct old_db *old_db_open(struct arena *arena, const struct settings *settings, GError **error)
{
    struct old_db *old = arena_make(arena, struct old_db, 1);
    struct db *db = old->db = arena_own(arena, db_new(settings, "."), (GDestroyNotify)db_free);

    db_begin_snapshot(db);
    bool opened =
        list_tables(old, arena, error) &&
        old_table_open(db, arena, "app", old_app_columns, &old->app, error) &&
        old_table_open(db, arena, "app_version", old_version_columns, &old->version, error) &&
        old_table_open(db, arena, "user", old_user_columns, &old->user, error) &&
        old_table_open(db, arena, "host", old_host_columns, &old->host, error) &&
        old_table_open(db, arena, "workunit", old_workunit_columns, &old->workunit, error) &&
        old_table_open(db, arena, "result", old_result_columns, &old->result, error) &&
        (!has_table(old, "consent_type") ||
         sql_query_int(db, &old->export_needs_consent, error,
                       "SELECT enabled FROM consent_type WHERE shortname = 'STATSEXPORT'"));

    return opened ? old : NULL;
}

bool old_db_other_sessions(struct old_db *old, int64_t *count_r, GError **error)
{
    return sql_query_int(old->db, count_r, error,
                         "SELECT COUNT(*) FROM information_schema.processlist "
                         "WHERE db = DATABASE() AND id <> CONNECTION_ID()");
}

bool old_db_apps(struct old_db *old, struct arena *arena, OldApps *apps_r, GError **error)
{
    g_autoptr(SqlRows) rows = sql_query(old->db, error, "SELECT * FROM app ORDER BY id");

    *apps_r = (OldApps){0};
    while (rows && sql_next(rows))
        old_table_read(&old->app, rows, arena, LIST_ADD(arena, *apps_r));
    return rows != NULL;
}

bool old_db_versions(struct old_db *old, struct arena *arena, OldVersions *versions_r,
                     GError **error)
{
    g_autoptr(SqlRows) rows =
        sql_query(old->db, error,
                  "SELECT platform.name, platform.deprecated, app_version.* FROM app_version "
                  "LEFT JOIN platform ON platform.id = platformid ORDER BY app_version.id");

    *versions_r = (OldVersions){0};
    while (rows && sql_next(rows)) {
        struct old_version *version = LIST_ADD(arena, *versions_r);

        version->platform = sql_text(rows, arena);
        version->platform_deprecated = sql_int(rows);
        old_table_read(&old->version, rows, arena, version);
    }
    return rows != NULL;
}

/* The latest of each kind counts. */
static bool read_consents(struct old_db *old, OldUsers users, GError **error)
{
    g_autoptr(SqlRows) rows =
        sql_query(old->db, error,
                  "SELECT userid, shortname, consent_flag, consent_time FROM consent JOIN "
                  "consent_type ON consent_type.id = consent_type_id WHERE userid BETWEEN %ld AND "
                  "%ld ORDER BY consent_time, consent.id",
                  users.items[0].id, users.items[users.count - 1].id);

    while (rows && sql_next(rows)) {
        struct old_user *user = FIND(users, sql_int64(rows));
        const char *kind = sql_span(rows).bytes;
        bool given = sql_int(rows);

        if (user && g_str_equal(kind, "ENROLL"))
            user->terms_time = given ? sql_int64(rows) : 0;
        if (user && g_str_equal(kind, "STATSEXPORT") && old->export_needs_consent)
            user->may_export = given;
    }
    return rows != NULL;
}

bool old_db_users(struct old_db *old, struct arena *arena, int64_t after_id, OldUsers *users_r,
                  GError **error)
{
    g_autoptr(SqlRows) rows = sql_query(
        old->db, error, "SELECT * FROM user WHERE id > %ld AND " LIVE_USER " ORDER BY id LIMIT %d",
        after_id, PAGE_ROWS);

    *users_r = (OldUsers){0};
    while (rows && sql_next(rows)) {
        struct old_user *user = LIST_ADD(arena, *users_r);

        old_table_read(&old->user, rows, arena, user);
        user->may_export = !old->export_needs_consent;
    }
    return rows && (users_r->count == 0 || !has_table(old, "consent_type") ||
                    read_consents(old, *users_r, error));
}

bool old_db_hosts(struct old_db *old, struct arena *arena, int64_t after_id, OldHosts *hosts_r,
                  GError **error)
{
    g_autoptr(SqlRows) rows =
        sql_query(old->db, error,
                  "SELECT STRAIGHT_JOIN host.* FROM host JOIN user ON user.id = userid "
                  "WHERE host.id > %ld AND " LIVE_USER " ORDER BY host.id LIMIT %d",
                  after_id, PAGE_ROWS);

    *hosts_r = (OldHosts){0};
    while (rows && sql_next(rows))
        old_table_read(&old->host, rows, arena, LIST_ADD(arena, *hosts_r));
    return rows != NULL;
}

bool old_db_runs(struct old_db *old, struct arena *arena, struct old_run after,
                 int64_t last_host_id, OldRuns *runs_r, GError **error)
{
    g_autoptr(SqlRows) rows = sql_query(
        old->db, error,
        "SELECT STRAIGHT_JOIN hostid, result.id, result.app_version_id, received_time, cpu_time, "
        "elapsed_time, rsc_fpops_est FROM result JOIN workunit ON workunit.id = workunitid "
        "WHERE hostid BETWEEN %ld AND %ld AND (hostid > %ld OR result.id > %ld) AND outcome = %d "
        "AND validate_state = %d ORDER BY hostid, result.id LIMIT %d",
        after.hostid, last_host_id, after.hostid, after.id, OLD_SUCCESS, OLD_VALID, PAGE_RUNS);

    *runs_r = (OldRuns){0};
    while (rows && sql_next(rows)) {
        struct old_run *run = LIST_ADD(arena, *runs_r);

        run->hostid = sql_int64(rows);
        run->id = sql_int64(rows);
        run->app_version_id = sql_int64(rows);
        run->received_time = sql_int64(rows);
        run->cpu_time = sql_real(rows);
        run->elapsed_time = sql_real(rows);
        run->rsc_fpops_est = sql_real(rows);
    }
    return rows != NULL;
}

/* Frees rows, which may be NULL after a failure. */
static bool take_workunits(const struct old_db *old, struct sql_rows *rows, struct arena *arena,
                           OldWorkunits *workunits_r)
{
    *workunits_r = (OldWorkunits){0};
    if (!rows)
        return false;
    while (sql_next(rows))
        old_table_read(&old->workunit, rows, arena, LIST_ADD(arena, *workunits_r));
    sql_rows_free(rows);
    return true;
}

static bool read_newest(struct old_db *old, struct arena *arena, int64_t app_id, bool any,
                        OldWorkunits *samples_r, GError **error)
{
    return take_workunits(old,
                          sql_query(old->db, error,
                                    "SELECT * FROM workunit WHERE appid = %ld AND (%d OR " //
                                    OPEN_WORKUNIT ") ORDER BY id DESC LIMIT %d",
                                    app_id, any, SAMPLES),
                          arena, samples_r);
}

bool old_db_samples(struct old_db *old, struct arena *arena, int64_t app_id,
                    OldWorkunits *samples_r, GError **error)
{
    return read_newest(old, arena, app_id, false, samples_r, error) &&
           (samples_r->count > 0 || read_newest(old, arena, app_id, true, samples_r, error));
}

bool old_db_highest_limits(struct old_db *old, int64_t app_id, struct old_workunit *most,
                           GError **error)
{
    int64_t *limits[] = {&most->min_quorum, &most->max_error_results, &most->max_total_results,
                         &most->max_success_results, &most->delay_bound};
    g_autoptr(SqlRows) rows = sql_query(
        old->db, error,
        "SELECT MAX(min_quorum), MAX(max_error_results), MAX(max_total_results), "
        "MAX(max_success_results), MAX(delay_bound), "
        "MAX(rsc_fpops_bound / GREATEST(rsc_fpops_est, 1)) FROM workunit WHERE appid = %ld AND " //
        OPEN_WORKUNIT,
        app_id);

    if (!rows || !sql_next(rows))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        int64_t highest = sql_int64(rows);

        *limits[i] = MAX(*limits[i], highest);
    }
    double bound = sql_real(rows) * MAX(most->rsc_fpops_est, 1);

    most->rsc_fpops_bound = MAX(most->rsc_fpops_bound, bound);
    return true;
}

bool old_db_output_templates(struct old_db *old, struct arena *arena, int64_t app_id,
                             OldPaths *paths_r, GError **error)
{
    g_autoptr(SqlRows) rows = sql_query(
        old->db, error,
        "SELECT DISTINCT result_template_file FROM workunit WHERE appid = %ld AND " OPEN_WORKUNIT
        " LIMIT %d",
        app_id, MAX_TEMPLATES);

    *paths_r = (OldPaths){0};
    while (rows && sql_next(rows))
        *LIST_ADD(arena, *paths_r) = sql_text(rows, arena);
    return rows != NULL;
}

/* Frees rows, which may be NULL after a failure. */
static bool take_found(struct sql_rows *rows, bool *found_r)
{
    if (!rows)
        return false;
    *found_r = sql_next(rows);
    sql_rows_free(rows);
    return true;
}

bool old_db_has_fixed_quorum(struct old_db *old, int64_t app_id, bool *found_r, GError **error)
{
    return take_found(sql_query(old->db, error,
                                "SELECT 1 FROM workunit WHERE appid = %ld AND " OPEN_WORKUNIT
                                " AND min_quorum > 1 AND (SELECT COUNT(*) FROM result WHERE "
                                "workunitid = workunit.id AND sent_time > 0) = 0 LIMIT 1",
                                app_id),
                      found_r);
}

bool old_db_opens_other_file(struct old_db *old, int64_t app_id, const char *open_name,
                             const char *file_name, bool *found_r, GError **error)
{
    return take_found(
        sql_query(old->db, error,
                  "SELECT 1 FROM workunit WHERE appid = %ld AND " OPEN_WORKUNIT
                  " AND INSTR(xml_doc, CONCAT('<open_name>', %s, '</open_name>')) AND NOT "
                  "INSTR(xml_doc, CONCAT('<file_name>', %s, '</file_name>')) LIMIT 1",
                  app_id, open_name, file_name),
        found_r);
}

static bool read_results(struct old_db *old, struct arena *arena, OldWorkunits workunits,
                         GError **error)
{
    sql_list(old->db, "SELECT STRAIGHT_JOIN workunitid, user.id, p_vendor, result.* FROM result "
                      "LEFT JOIN host ON host.id = hostid LEFT JOIN user ON user.id = host.userid "
                      "AND " LIVE_USER " WHERE workunitid IN ({,}) AND sent_time > 0 "
                      "ORDER BY result.id");
    g_autoptr(SqlRows) rows = sql_rows(old->db);

    LIST_EACH (workunit, workunits)
        sql_item(old->db, "%ld", workunit->id);
    if (!db_send(old->db, error))
        return false;
    while (sql_next(rows)) {
        struct old_workunit *workunit = FIND(workunits, sql_int64(rows));
        struct old_result *result = LIST_ADD(arena, workunit->results);

        result->account_id = sql_int64(rows);
        result->p_vendor = sql_text(rows, arena);
        old_table_read(&old->result, rows, arena, result);
    }
    return true;
}

bool old_db_workunits(struct old_db *old, struct arena *arena, int64_t after_id,
                      OldWorkunits *workunits_r, GError **error)
{
    struct sql_rows *rows = sql_query(
        old->db, error,
        "SELECT * FROM workunit WHERE id > %ld AND (" OPEN_WORKUNIT " OR (SELECT COUNT(*) FROM "
        "result WHERE workunitid = workunit.id AND (server_state = %d OR error_mask = 0 AND "
        "outcome = %d AND validate_state IN (%d, %d))) > 0) ORDER BY id LIMIT %d",
        after_id, OLD_IN_PROGRESS, OLD_SUCCESS, OLD_UNCHECKED, OLD_INCONCLUSIVE, PAGE_ROWS);

    return take_workunits(old, rows, arena, workunits_r) &&
           read_results(old, arena, *workunits_r, error);
}

bool old_db_batch(struct old_db *old, int64_t id, struct old_batch *batch_r, GError **error)
{
    *batch_r = (struct old_batch){0};
    if (!has_table(old, "batch"))
        return true;
    g_autoptr(SqlRows) rows =
        sql_query(old->db, error, "SELECT user_id, state = 0 FROM batch WHERE id = %ld", id);

    if (rows && sql_next(rows)) {
        batch_r->user_id = sql_int64(rows);
        batch_r->unsubmitted = sql_int(rows);
    }
    return rows != NULL;
}

bool old_db_sizes(struct old_db *old, struct arena *arena, OldSizes *sizes_r, GError **error)
{
    *sizes_r = (OldSizes){0};
    LIST_EACH (table, old->tables) {
        struct old_size *size = LIST_ADD(arena, *sizes_r);

        size->table = *table;
        sql_add(old->db,
                "SET @counting = CONCAT('SELECT COUNT(*) FROM `', REPLACE(%s, '`', '``'), '`')",
                *table);
        sql_add(old->db, "PREPARE counting FROM @counting");
        if (!sql_query_int(old->db, &size->rows, error, "EXECUTE counting"))
            return false;
    }
    return true;
}
