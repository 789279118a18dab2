#include "db/old_table.h"

static const struct old_column *find_column(const struct old_column *column, const char *name)
{
    while (column->name && g_ascii_strcasecmp(column->name, name) != 0)
        column++;
    return column->name ? column : NULL;
}

static bool has_column(const struct old_table *table, const struct old_column *column)
{
    LIST_EACH (each, table->present)
        if (*each == column)
            return true;
    return false;
}

bool old_table_open(struct db *db, struct arena *arena, const char *name,
                    const struct old_column *wanted, struct old_table *table_r, GError **error)
{
    g_autoptr(SqlRows) rows =
        sql_query(db, error,
                  "SELECT column_name FROM information_schema.columns WHERE table_schema = "
                  "DATABASE() AND table_name = %s AND INSTR(extra, 'INVISIBLE') = 0 "
                  "ORDER BY ordinal_position",
                  name);

    *table_r = (struct old_table){.wanted = wanted};
    if (!rows)
        return false;
    while (sql_next(rows))
        *LIST_ADD(arena, table_r->present) = find_column(wanted, sql_span(rows).bytes);
    if (table_r->present.count == 0)
        return fail(error, ERROR_INPUT, "it has no table %s; is it a BOINC project's?", name);
    for (const struct old_column *column = wanted; column->name; column++)
        if (!column->optional && !has_column(table_r, column))
            return fail(error, ERROR_INPUT,
                        "its table %s has no column %s; bring it up to date with upstream's "
                        "`upgrade` first",
                        name, column->name);
    return true;
}

void old_table_read(const struct old_table *table, struct sql_rows *rows, struct arena *arena,
                    void *target)
{
    for (const struct old_column *column = table->wanted; column->name; column++)
        if (column->type == OLD_TEXT)
            *(const char **)((char *)target + column->offset) = "";
    LIST_EACH (each, table->present) {
        const struct old_column *column = *each;

        if (!column) {
            sql_span(rows);
            continue;
        }
        void *member = (char *)target + column->offset;

        if (column->type == OLD_INT)
            *(int64_t *)member = sql_int64(rows);
        else if (column->type == OLD_REAL)
            *(double *)member = sql_real(rows);
        else
            *(const char **)member = sql_text(rows, arena);
    }
}
