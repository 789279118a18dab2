#include "db/migrate.h"

#include "base/layout.h"
#include "base/release.h"
#include "db/fitness.h"
#include "db/sql.h"

#include <mysqld_error.h>

#define LOCK_NAME "CONCAT('tender.', LEFT(DATABASE(), 50))"
/* While a change waits for a table, so does everything after it. So it waits briefly, and often. */
#define TABLE_WAIT_SECONDS 1
#define TABLE_ATTEMPTS 10

static const char *const known[] = {MIGRATION_NAMES}; /* from the Makefile, in order */

static int number_in(const char *text)
{
    return (int)g_ascii_strtoll(text + strcspn(text, G_CSET_DIGITS), NULL, 10);
}

static int server_code(const GError *error)
{
    return g_str_has_prefix(error->message, "database error ") ? number_in(error->message) : 0;
}

static bool note_row(Migrations *pending, int number, bool finished, GError **error)
{
    for (size_t i = 0; i < pending->count; i++) {
        struct migration *migration = &pending->items[i];

        if (migration->number != number)
            continue;
        migration->begun = true;
        if (finished)
            memmove(migration, migration + 1, (--pending->count - i) * sizeof *migration);
        return true;
    }
    return fail(error, ERROR_DB,
                "the database has migration %d, from a newer Tender than this one (" TENDER_VERSION
                "); install that version here, and run `tender restart`",
                number);
}

bool db_migrations_pending(struct db *db, struct arena *arena, Migrations *pending_r,
                           GError **error)
{
    g_autoptr(GError) refusal = NULL;
    g_autoptr(SqlRows) rows = sql_query(db, &refusal, "SELECT number, finished FROM migration");

    *pending_r = (Migrations){0};
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        *LIST_ADD(arena, *pending_r) = (struct migration){number_in(known[i]), known[i], false};
    if (!rows && server_code(refusal) != ER_NO_SUCH_TABLE) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return false;
    }
    while (rows && sql_next(rows)) {
        int number = sql_int(rows);

        if (!note_row(pending_r, number, sql_int(rows), error))
            return false;
    }
    return true;
}

bool db_schema_check(struct db *db, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    Migrations pending;

    return db_migrations_pending(db, arena, &pending, error) &&
           (pending.count == 0 ||
            fail(error, ERROR_DB, "the database %s migration %s; run `tender migrate`",
                 pending.items->begun ? "is partway through" : "lacks", pending.items->name));
}

/* Without their comments. The caller frees the result. */
static GStrv read_statements(const struct migration *migration, GError **error)
{
    g_autofree char *file = g_strconcat(migration->name, ".sql", NULL);
    g_autofree char *path = layout_installed("share/tender/sql", file);
    g_autoptr(GRegex) comment = g_regex_new("(^| )--( .*)?$", G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *script = NULL;

    if (!g_file_get_contents(path, &script, NULL, error))
        return NULL;
    g_autofree char *code = g_regex_replace_literal(comment, script, -1, 0, "", 0, error);

    return code ? g_regex_split_simple(";\\s*\\n(?=\\s*\\S)", code, 0, 0) : NULL;
}

static bool is_done_already(const GError *error)
{
    switch (server_code(error)) {
    case ER_TABLE_EXISTS_ERROR:
    case ER_DUP_FIELDNAME:
    case ER_DUP_KEYNAME:
    case ER_DUP_ENTRY:
    case ER_CANT_DROP_FIELD_OR_KEY:
        return true;
    default:
        return false;
    }
}

/* A change of rows commits together with its count. A change of schema commits by itself, whole or
 * not at all, so after a crash the statement that follows the count may have been run already. */
struct progress {
    int number, statements;
    bool in_doubt;
};

static void record(struct db *db, struct progress progress)
{
    sql_add(db, "REPLACE INTO migration_progress VALUES (%d, %d, %d)", progress.number,
            progress.statements, progress.in_doubt);
}

static bool run_statement(struct db *db, const char *statement, struct progress before,
                          GError **error)
{
    for (int attempt = 1;; attempt++) {
        g_autoptr(GError) refusal = NULL;

        record(db, (struct progress){before.number, before.statements, true});
        db_begin(db);
        if (sql_run_script(db, statement, &refusal) ||
            (before.in_doubt && is_done_already(refusal))) {
            record(db, (struct progress){before.number, before.statements + 1, false});
            return db_commit(db, error);
        }
        db_rollback(db);
        if (!error_is(refusal, ERROR_DB_DOWN)) {
            record(db, before);
            db_send(db, NULL);
        }
        if (attempt == TABLE_ATTEMPTS || !error_is(refusal, ERROR_DB_BUSY)) {
            g_propagate_error(error, g_steal_pointer(&refusal));
            return false;
        }
        g_usleep(TABLE_WAIT_SECONDS * G_TIME_SPAN_SECOND);
    }
}

static bool begin(struct db *db, struct progress *progress, GError **error)
{
    sql_add(db, "CREATE TABLE IF NOT EXISTS migration "
                "(number INT NOT NULL PRIMARY KEY, finished BOOL NOT NULL)");
    sql_add(db,
            "CREATE TABLE IF NOT EXISTS migration_progress "
            "(number INT NOT NULL PRIMARY KEY, statements INT NOT NULL, in_doubt BOOL NOT NULL)");
    sql_add(db, "REPLACE INTO migration VALUES (%d, 0)", progress->number);
    g_autoptr(SqlRows) row = sql_query(
        db, error, "SELECT statements, in_doubt FROM migration_progress WHERE number = %d",
        progress->number);

    if (row && sql_next(row)) {
        progress->statements = sql_int(row);
        progress->in_doubt = sql_int(row);
    }
    return row != NULL;
}

static bool apply(struct db *db, const struct migration *migration, GError **error)
{
    g_auto(GStrv) statements = read_statements(migration, error);
    struct progress progress = {.number = migration->number};

    if (!statements || !begin(db, &progress, error))
        return false;
    for (; progress.statements < (int)g_strv_length(statements); progress.statements++) {
        if (!run_statement(db, statements[progress.statements], progress, error))
            return false;
        progress.in_doubt = false;
    }
    db_begin(db);
    sql_add(db, "UPDATE migration SET finished = 1 WHERE number = %d", migration->number);
    sql_add(db, "DELETE FROM migration_progress WHERE number = %d", migration->number);
    return db_commit(db, error);
}

static const char *remedy(struct db *db, struct arena *arena, const GError *failure)
{
    if (error_is(failure, ERROR_DB_BUSY))
        return "A long transaction is using the table. When it has ended";
    if (server_code(failure) != ER_TABLEACCESS_DENIED_ERROR)
        return "When that is put right";
    g_autoptr(SqlRows) grant =
        sql_query(db, NULL,
                  "SELECT CONCAT('GRANT CREATE, ALTER, INDEX ON ', DATABASE(), '.* TO `', "
                  "REPLACE(CURRENT_USER(), '@', '`@`'), '`')");

    return arena_printf(arena, "Have the server's administrator run\n  %s;\nAfter that",
                        grant && sql_next(grant) ? sql_span(grant).bytes : "deploy/grants.sql");
}

static bool apply_pending(struct db *db, int last, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) failure = NULL;
    Migrations pending;

    if (!db_migrations_pending(db, arena, &pending, error))
        return false;
    LIST_EACH (migration, pending) {
        if (migration->number <= last && !apply(db, migration, &failure))
            return fail(error, (enum tender_error)failure->code,
                        "migration %s stopped: %s\n%s, `tender migrate` carries on from there.",
                        migration->name, failure->message, remedy(db, arena, failure));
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
    sql_add(db, "SET lock_wait_timeout = %d", TABLE_WAIT_SECONDS);
    bool migrated = apply_pending(db, last, error);

    sql_add(db, "SET lock_wait_timeout = DEFAULT");
    db_send(db, NULL);
    return db_migration_unlock(db, migrated ? error : NULL) && migrated;
}

bool db_migrate(struct db *db, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    Migrations pending;

    /* With nothing to apply there is no need to wait for the lock, which a backup may hold. */
    return db_migrations_pending(db, arena, &pending, error) &&
           (pending.count ? db_migrate_through(db, G_MAXINT, error) : db_fitness_check(db, error));
}

int db_migration_latest(void)
{
    return number_in(known[G_N_ELEMENTS(known) - 1]);
}
