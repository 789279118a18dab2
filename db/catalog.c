#include "db/catalog.h"

#include "db/sql.h"

static struct span copy_span(struct sql_rows *rows, struct arena *arena)
{
    struct span text = sql_span(rows);

    return (struct span){arena_copy(arena, text.bytes, text.length), text.length};
}

static void read_app(struct sql_rows *rows, struct catalog *catalog, struct catalog_texts *texts)
{
    struct arena *arena = catalog->arena;
    struct app *app = LIST_ADD(arena, catalog->apps);
    struct app_templates *templates = LIST_ADD(arena, texts->templates);

    app->id = sql_int64(rows);
    app->name = sql_text(rows, arena);
    app->title = sql_text(rows, arena);
    app->quorum = sql_int(rows);
    app->adaptive = sql_int(rows);
    app->homogeneity = (enum homogeneity)sql_int(rows);
    app->max_errors = sql_int(rows);
    app->max_total = sql_int(rows);
    app->max_successes = sql_int(rows);
    app->delay_seconds = sql_real(rows);
    app->non_cpu_intensive = sql_int(rows);
    app->validator = (enum validator)sql_int(rows);
    app->validator_program = sql_text(rows, arena);
    app->assimilator_program = sql_text(rows, arena);
    templates->input = copy_span(rows, arena);
    templates->output = copy_span(rows, arena);
}

static void read_version(struct sql_rows *rows, struct catalog *catalog)
{
    struct arena *arena = catalog->arena;
    struct version *version = LIST_ADD(arena, catalog->versions);

    version->id = sql_int64(rows);
    version->app = catalog_app(catalog, sql_int64(rows));
    version->number = sql_int(rows);
    version->platform = sql_text(rows, arena);
    version->class_name = sql_text(rows, arena);
    version->beta = sql_int(rows);
    version->deprecated = sql_int(rows);
    version->api_version = sql_text(rows, arena);
    version->file_prefix = sql_text(rows, arena);
    version->dont_throttle = sql_int(rows);
    version->needs_network = sql_int(rows);
    version->is_wrapper = sql_int(rows);
    version->pinned_ncpus = sql_real(rows);
    version->min_ncpus = sql_real(rows);
    version->max_ncpus = sql_real(rows);
}

static void read_file(struct sql_rows *rows, struct catalog *catalog)
{
    struct arena *arena = catalog->arena;
    struct version *version = (struct version *)catalog_version(catalog, sql_int64(rows));
    struct version_file *file = LIST_ADD(arena, version->files);

    file->name = sql_text(rows, arena);
    file->open_name = sql_text(rows, arena);
    file->path = sql_text(rows, arena);
    g_auto(GStrv) urls = g_strsplit(sql_span(rows).bytes, "\n", -1);
    for (char **url = urls; *url; url++)
        if (**url)
            *LIST_ADD(arena, file->urls) = arena_text(arena, *url);
    file->bytes = sql_real(rows);
    file->gzipped_bytes = sql_real(rows);
    file->md5 = sql_text(rows, arena);
    file->signature = sql_text(rows, arena);
    file->main_program = sql_int(rows);
    file->executable = sql_int(rows);
    file->copy_file = sql_int(rows);
}

static void read_submitter(struct sql_rows *rows, struct catalog *catalog)
{
    struct submitter *submitter = LIST_ADD(catalog->arena, catalog->submitters);

    submitter->id = sql_int64(rows);
    submitter->name = sql_text(rows, catalog->arena);
    submitter->share = sql_real(rows);
}

bool db_catalog_read(struct db *db, struct catalog *catalog, struct catalog_texts *texts_r,
                     GError **error)
{
    db_begin_snapshot(db);
    sql_add(db, "SELECT catalog_generation, xml, restore_tag, restore_time, restore_job_id "
                "FROM project, plan_class_spec");
    g_autoptr(SqlRows) project = sql_rows(db);
    sql_add(db, "SELECT id, name, title, quorum, adaptive, homogeneity, max_errors, max_total, "
                "max_successes, delay_seconds, non_cpu_intensive, validator, validator_program, "
                "assimilator_program, input_template, output_template FROM app ORDER BY id");
    g_autoptr(SqlRows) apps = sql_rows(db);
    sql_add(db, "SELECT version.id, app_id, number, platform, plan_class, beta, deprecated, "
                "api_version, file_prefix, dont_throttle, needs_network, is_wrapper, pinned_ncpus, "
                "min_ncpus, max_ncpus FROM version JOIN app ON app.id = app_id ORDER BY 1");
    g_autoptr(SqlRows) versions = sql_rows(db);
    sql_add(db,
            "SELECT version_id, version_file.name, open_name, path, urls, bytes, gzipped_bytes, "
            "md5, signature, main_program, executable, copy_file FROM version_file "
            "JOIN version ON version.id = version_id JOIN app ON app.id = app_id "
            "ORDER BY version_id, position");
    g_autoptr(SqlRows) files = sql_rows(db);
    sql_add(db, "SELECT id, name, share FROM submitter ORDER BY id");
    g_autoptr(SqlRows) submitters = sql_rows(db);

    if (!db_commit(db, error)) {
        db_rollback(db);
        return false;
    }
    *texts_r = (struct catalog_texts){0};
    while (sql_next(project)) {
        catalog->generation = sql_int64(project);
        texts_r->plan_classes = copy_span(project, catalog->arena);
        g_strlcpy(catalog->restoration.tag, sql_span(project).bytes,
                  sizeof catalog->restoration.tag);
        catalog->restoration.time = sql_int64(project);
        catalog->restoration.first_job_id = sql_int64(project);
    }
    while (sql_next(apps))
        read_app(apps, catalog, texts_r);
    while (sql_next(versions))
        read_version(versions, catalog);
    while (sql_next(files))
        read_file(files, catalog);
    while (sql_next(submitters))
        read_submitter(submitters, catalog);
    return true;
}
