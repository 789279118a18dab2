#include "db/version.h"

#include "db/sql.h"

static void add_file(struct db *db, const struct version *version, const struct version_file *file)
{
    g_autoptr(GString) urls = g_string_new("");

    LIST_EACH (url, file->urls)
        g_string_append_printf(urls, "%s\n", *url);
    sql_item(db, "(%ld, %d, %s, %s, %s, %s, %g, %g, %s, %s, %d, %d, %d)", version->id,
             (int)(file - version->files.items), file->name, file->open_name, file->path, urls->str,
             file->bytes, file->gzipped_bytes, file->md5, file->signature, file->main_program,
             file->executable, file->copy_file);
}

bool db_version_add(struct db *db, struct version *version, GError **error)
{
    g_autoptr(SqlRows) added = sql_query(
        db, error,
        "INSERT INTO version (app_id, number, platform, plan_class, beta, api_version, "
        "file_prefix, dont_throttle, needs_network, is_wrapper, pinned_ncpus, min_ncpus, "
        "max_ncpus) VALUES (%ld, %d, %s, %s, %d, %s, %s, %d, %d, %d, %g, %g, %g)",
        version->app->id, version->number, version->platform, version->class_name, version->beta,
        version->api_version, version->file_prefix, version->dont_throttle, version->needs_network,
        version->is_wrapper, version->pinned_ncpus, version->min_ncpus, version->max_ncpus);

    if (!added)
        return false;
    version->id = sql_rows_insert_id(added);
    sql_list(db, "INSERT INTO version_file (version_id, position, name, open_name, path, urls, "
                 "bytes, gzipped_bytes, md5, signature, main_program, executable, copy_file) "
                 "VALUES {,}");
    LIST_EACH (file, version->files)
        add_file(db, version, file);
    return db_send(db, error);
}

void db_version_mark(struct db *db, const struct version *version)
{
    sql_add(db, "UPDATE version SET beta = %d, deprecated = %d WHERE id = %ld", version->beta,
            version->deprecated, version->id);
}

bool db_count_bound_copies(struct db *db, int64_t app_id, int64_t hr_class, int64_t *count_r,
                           GError **error)
{
    return sql_query_int(db, count_r, error,
                         "SELECT COUNT(*) FROM batch JOIN queue ON batch_id = batch.id "
                         "JOIN ready ON queue_id = queue.id "
                         "WHERE app_id = %ld AND hr_class <> 0 AND %ld IN (0, hr_class)",
                         app_id, hr_class);
}
