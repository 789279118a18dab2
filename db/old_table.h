/* Reads `SELECT TABLE.*` by the columns' names, since upstream's tables have grown over the years
 * and projects add columns of their own. Only db/ includes this. */
#pragma once

#include "db/sql.h"

enum old_type {
    OLD_INT,  /* int64_t */
    OLD_REAL, /* double */
    OLD_TEXT, /* const char * */
};

/* Lists of columns end with {0}. */
struct old_column {
    const char *name;
    enum old_type type;
    size_t offset;
    bool optional; /* reads as 0 or "" if the table lacks it */
};

struct old_table {
    const struct old_column *wanted;
    LIST(const struct old_column *) present; /* in the table's order; NULL for one not wanted */
};

/* Fails, with its name, if the table or a column that is not optional is missing. */
bool old_table_open(struct db *db, struct arena *arena, const char *name,
                    const struct old_column *wanted, struct old_table *table_r, GError **error);

/* Takes the table's columns from the row, into a zeroed struct. */
void old_table_read(const struct old_table *table, struct sql_rows *rows, struct arena *arena,
                    void *target);
