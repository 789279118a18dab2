/* Expands the formats of db/sql.h. */
#pragma once

#include <glib.h>

/* A statement around its list. */
struct sql_list {
    GString *head, *separator, *tail;
};

/* Appends to sql. If list is given, sql is its head, and the braces in format start its separator
 * and its tail. */
void sql_format(GString *sql, struct sql_list *list, const char *format, va_list args);
