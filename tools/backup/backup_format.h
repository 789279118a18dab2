/* A backup's folder: its header, its list of contents and its seal. docs/backup.md has the format.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "tools/files/filing.h"

#include <stdio.h>

#define BACKUP_FORMAT 1

#define BACKUP_HEADER "backup.json"
#define BACKUP_LIST "contents.tsv"
#define BACKUP_SETTINGS "settings.conf" /* those in force, in case tender.conf was half edited */
#define BACKUP_FILES "files"
#define BACKUP_TABLES "database"
#define BACKUP_TABLE_SUFFIX ".tsv.gz"
#define BACKUP_UNFINISHED "unfinished" /* there until the seal is */

#define STAMP_DIGITS 32

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

struct backup_totals {
    int64_t tables, rows;
    int64_t files, bytes; /* of all that the list has a checksum for */
    int64_t linked_files;
};

struct backup {
    const char *dir;
    const char *project_dir, *url;
    int64_t time; /* of the snapshot */
    int schema;   /* the number of the last migration */
    struct backup_totals totals;
    int64_t checked_files; /* so far, by backup_check_file */
};

/* These letters are stored. */
enum entry_kind {
    ENTRY_FOLDER = 'd',
    ENTRY_FILE = 'f',
    ENTRY_LINK = 'l', /* for which the backup has an empty file */
};

struct backup_entry {
    enum entry_kind kind;
    const char *path; /* in the backup */
    unsigned mode;
    bool service_owns, service_group; /* as opposed to the project's owner */
    int64_t modify_time, bytes;
    const char *sha256, *stamp; /* a file's; a stamp that comes again shows that it is unchanged */
    const char *target;         /* a link's */
};

/* An error shows when the list is closed. */
void backup_list_add(FILE *list, const struct backup_entry *entry);

/* For a folder that has all else: makes it durable, and only then marks it as whole. */
bool backup_seal(const struct backup *backup, GError **error);
bool backup_is_sealed(const char *dir);

/* Only reads the header. */
bool backup_peek(struct arena *arena, const char *dir, struct backup *backup_r, GError **error);

/* Also refuses a backup that was cut off, or whose header or list is damaged. */
bool backup_open(struct arena *arena, const char *dir, struct backup *backup_r, GError **error);

/* Calls visit for each entry, until it fails. Each lies in a folder that came before it, so none
 * leads through a link or out of the backup. The entry and arena last for the call. */
typedef bool backup_visitor(const struct backup_entry *entry, struct arena *arena, void *context,
                            GError **error);
bool backup_each(const struct backup *backup, backup_visitor *visit, void *context, GError **error);

/* Checks a file against its entry, while copying it to `copy` unless that is NULL. */
bool backup_check_file(struct backup *backup, const struct backup_entry *entry, const char *copy,
                       GError **error);
