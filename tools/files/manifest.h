/* A folder's list of checksums, in the form that `sha256sum -c` takes. */
#pragma once

#include "base/error.h"

#define MANIFEST_NAME "SHA256SUMS"

/* Returns a tree from relative path to checksum that owns both, or NULL. It is empty if the folder
 * has no manifest. */
GTree *manifest_read(const char *folder, GError **error);

/* Replaces the manifest in one step, durably. */
bool manifest_write(const char *folder, GTree *sums, GError **error);
