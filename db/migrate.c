#include "db/migrate.h"

#include "base/layout.h"
#include "db/fitness.h"
#include "db/sql.h"

#define LOCK_NAME "CONCAT('tender.', LEFT(DATABASE(), 50))"

struct migration {
    int number;
    const char *path;
    bool applied;
};

struct migrations {
    LIST(struct migration) all;
};

static bool list_installed(struct arena *arena, struct migrations *migrations, GError **error)
{
    g_autofree char *folder = layout_installed("share/tender", "sql");
    g_autoptr(GDir) dir = g_dir_open(folder, 0, error);
    g_autoptr(GTree) paths = g_tree_new((GCompareFunc)strcmp);

    if (!dir)
        return false;
    for (const char *name; (name = g_dir_read_name(dir));) {
        if (g_ascii_isdigit(name[0]) && g_str_has_suffix(name, ".sql"))
            g_tree_insert(paths, arena_text(arena, name), NULL);
    }
    for (GTreeNode *node = g_tree_node_first(paths); node; node = g_tree_node_next(node)) {
        const char *name = g_tree_node_key(node);

        *LIST_ADD(arena, migrations->all) =
            (struct migration){.number = (int)g_ascii_strtoll(name, NULL, 10),
                               .path = arena_printf(arena, "%s/%s", folder, name)};
    }
    return true;
}

static bool mark_applied(struct migrations *migrations, int number, GError **error)
{
    LIST_EACH (migration, migrations->all) {
        if (migration->number == number)
            return migration->applied = true;
    }
    return fail(
        error, ERROR_DB,
        "the database has migration %d, from a newer Tender than this one; run that version",
        number);
}

static bool read_migrations(struct db *db, struct arena *arena, struct migrations *migrations_r,
                            GError **error)
{
    *migrations_r = (struct migrations){0};
    if (!list_installed(arena, migrations_r, error))
        return false;
    g_autoptr(SqlRows) rows = sql_query(db, error, "SELECT number, finished FROM migration");

    while (rows && sql_next(rows)) {
        int number = sql_int(rows);

        if (!mark_applied(migrations_r, number, error))
            return false;
        if (!sql_int(rows))
            return fail(error, ERROR_DB,
                        "migration %d stopped halfway; restore a backup, or run its remaining "
                        "statements by hand and set `finished` in the table `migration`",
                        number);
    }
    return rows != NULL;
}

/* A change of schema cannot be rolled back, so its start is recorded as well as its end. */
static bool apply(struct db *db, const struct migration *migration, GError **error)
{
    g_autofree char *script = NULL;

    if (!g_file_get_contents(migration->path, &script, NULL, error))
        return false;
    sql_add(db, "INSERT INTO migration VALUES (%d, 0)", migration->number);
    if (!sql_run_script(db, script, error)) {
        g_prefix_error(error, "%s: ", migration->path);
        return false;
    }
    sql_add(db, "UPDATE migration SET finished = 1 WHERE number = %d", migration->number);
    return db_send(db, error);
}

static bool apply_missing(struct db *db, int last, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    struct migrations migrations;

    sql_add(db, "CREATE TABLE IF NOT EXISTS migration "
                "(number INT NOT NULL PRIMARY KEY, finished BOOL NOT NULL)");
    if (!read_migrations(db, arena, &migrations, error))
        return false;
    LIST_EACH (migration, migrations.all) {
        if (!migration->applied && migration->number <= last && !apply(db, migration, error))
            return false;
    }
    return true;
}

bool db_migration_lock(struct db *db, GError **error)
{
    int64_t locked;

    return sql_query_int(db, &locked, error, "SELECT GET_LOCK(" LOCK_NAME ", %d)", HOUR) &&
           (locked || fail(error, ERROR_DB_BUSY,
                           "another process is still migrating the database, or backing it up"));
}

bool db_migration_unlock(struct db *db, GError **error)
{
    db_rollback(db);
    sql_add(db, "DO RELEASE_LOCK(" LOCK_NAME ")");
    return db_send(db, error);
}

bool db_migrate_through(struct db *db, int last, GError **error)
{
    if (!db_fitness_check(db, error) || !db_migration_lock(db, error))
        return false;
    bool migrated = apply_missing(db, last, error);

    return db_migration_unlock(db, migrated ? error : NULL) && migrated;
}

bool db_migrate(struct db *db, GError **error)
{
    return db_migrate_through(db, G_MAXINT, error);
}

bool db_migration_latest(int *number_r, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    struct migrations migrations = {0};

    *number_r = 0;
    if (!list_installed(arena, &migrations, error))
        return false;
    LIST_EACH (migration, migrations.all)
        *number_r = MAX(*number_r, migration->number);
    return true;
}

bool db_schema_check(struct db *db, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    struct migrations migrations;

    if (!read_migrations(db, arena, &migrations, error))
        return false;
    LIST_EACH (migration, migrations.all) {
        if (!migration->applied)
            return fail(error, ERROR_DB,
                        "the database lacks migration %d; `tender down` and `tender up` apply it",
                        migration->number);
    }
    return true;
}
