/* Divides the folder of a project that root runs between root and the service user, as
 * docs/security.md lays out. The service user can change nothing that root reads or obeys. */
#pragma once

#include "base/error.h"

/* For root: makes the service user, unless it exists. */
bool ownership_make_user(GError **error);

/* Makes the user if it is missing. Does nothing unless run by root. The folders must exist. */
bool ownership_divide(const char *dir, GError **error);

/* Opens a file of run/, where the services write too. Fails with EPERM, or ELOOP, unless it is a
 * plain file that belongs to the caller. */
int ownership_open(const char *path, int flags);
