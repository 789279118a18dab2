/* Copies an upstream project's files into the new one. Nothing is synced. */
#pragma once

#include "tools/import/import.h"

/* The keys, terms of use and plan classes, which come from this file if it is not NULL. Call it
 * before the transaction. Loads cli->catalog again. */
bool import_project_files(struct import *import, const char *plan_classes, GError **error);

/* Whether there is a regular file; and its size, unless bytes_r is NULL. */
bool import_file_exists(const char *path, double *bytes_r);

/* Makes the folders above a path in the new project. Only those in download/ are for all to read.
 */
bool import_make_parents(const struct import *import, const char *path, GError **error);

/* The copy is at a path in the new project, and one that is there already stays. */
bool import_copy(const struct import *import, const char *source, const char *path, GError **error);
