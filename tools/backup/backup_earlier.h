/* The latest earlier backup of a project, with which a new one shares the files that are unchanged.
 * Its index is a temporary file, so that memory does not grow with the number of files. */
#pragma once

#include "tools/backup/backup_format.h"

typedef struct earlier Earlier;

/* Looks beside the new backup. Returns NULL if no whole one is there, or it cannot be used. */
struct earlier *earlier_find(const struct backup *backup);
void earlier_free(struct earlier *earlier);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Earlier, earlier_free)

const char *earlier_dir(const struct earlier *earlier);

/* If it has a file with the entry's stamp, makes `copy` a hard link to that and gives its sum. */
bool earlier_link(const struct earlier *earlier, const struct backup_entry *entry, const char *copy,
                  struct digest *digest_r);
