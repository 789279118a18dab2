/* Copies a project's folder into a backup while files come and go in it. */
#pragma once

#include "tools/backup/backup_earlier.h"

#include <sys/stat.h>

struct file_copier {
    struct backup *backup; /* whose totals grow */
    FILE *list;
    const struct earlier *earlier; /* or NULL */
    struct stat backup_folder;
    uid_t service_uid; /* these two are -1 unless root runs the project */
    gid_t service_gid;
};

/* First those that the life cycle deletes, which are under a hold until then: upload/, download/.
 */
bool backup_copy_held_files(struct file_copier *copier, const char *project_dir, GError **error);
bool backup_copy_other_files(struct file_copier *copier, const char *project_dir, GError **error);

/* Gives a copy, in a backup or a restored project, this mode and the entry's time. */
bool backup_finish_copy(const char *copy, unsigned mode, const struct backup_entry *entry,
                        GError **error);
