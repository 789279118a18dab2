/* The settings of a restored project: the backup's, moved to the new folder and URL. */
#pragma once

#include "model/settings.h"
#include "tools/backup/backup_format.h"

/* What the admin asked for. */
struct restore_place {
    const char *dir;
    const char *url;                /* or NULL */
    const char *const *assignments; /* of "section.key=value"; or NULL */
};

/* Sets *changed_r unless the backup's tender.conf says just that. */
bool restore_settings(struct arena *arena, const struct backup *backup, struct restore_place place,
                      struct settings *settings_r, bool *changed_r, GError **error);

/* For a full path into the original's folder, the same place in dir. Any other is returned. */
const char *restore_moved_path(struct arena *arena, const struct backup *backup, const char *dir,
                               const char *path);
