/* Making, syncing and removing folders. */
#pragma once

#include "base/error.h"

/* Makes it, and those above it, unless they exist. The umask applies. */
bool folder_make(const char *path, int mode, GError **error);

/* Makes only this one, unless it exists, for everyone to read whatever the umask. */
bool folder_make_public(const char *path, GError **error);

/* Makes the folder's list of names durable. */
bool folder_sync(const char *path, GError **error);

/* Makes everything on the file system that holds the folder durable, with one sync. */
bool folder_sync_file_system(const char *path, GError **error);

/* Removes all that it can of what the folder holds, following no link in it. */
void folder_empty(const char *path);

/* Removes the folder too, if it is there. Follows no link, and leaves what is mounted in it. */
void folder_remove(const char *path);

/* Whether a full path, which need not exist, is this folder or below it once links are followed. */
bool path_lies_in(const char *path, const char *folder);
