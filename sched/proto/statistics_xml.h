/* Writes the files that statistics sites read, in the form of upstream's db_dump. */
#pragma once

#include "model/catalog.h"
#include "model/statistics.h"

/* A table's file, without its ".gz". */
const char *statistics_table_name(enum listed_table table);

/* A table is its start, its rows and its end. A row's cpid must be the public one. */
void statistics_write_start(GString *xml, enum listed_table table);
void statistics_write_row(GString *xml, enum listed_table table, const struct listed *row);
void statistics_write_end(GString *xml, enum listed_table table);

/* tables.xml and db_dump.xml. */
void statistics_write_totals(GString *xml, const struct catalog *catalog,
                             const struct listed_totals *totals, int64_t now);
void statistics_write_index(GString *xml);
