/* The database's part of a backup: a gzipped file for each table. */
#pragma once

#include "tools/backup/backup_files.h"
#include "tools/cli/cli.h"

/* Stores one snapshot of every table, and sets the backup's time and schema. */
bool backup_store_tables(const struct cli *cli, struct file_copier *copier, GError **error);

/* Fills cli->db, which these settings name, and brings it to this program's schema. It must be
 * empty. The backup's files must have been checked. */
bool backup_load_tables(const struct cli *cli, const struct settings *settings,
                        const struct backup *backup, GError **error);

/* Lists a file that was written into the backup at this path. */
bool backup_list_written(struct file_copier *copier, const char *path, GError **error);
