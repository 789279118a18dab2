/* The TLS certificate of the project's nginx. That never holds root, and so cannot read the key
 * where it is kept: it is given a copy, in run/. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "model/settings.h"

/* Of those who can enter run/, only nginx is in this group. It is nogroup, which every system has
 * and which opens nothing else. */
#define CERTIFICATE_GID 65534

/* Whether the settings name a certificate that is not there, as before the first is issued. */
bool certificate_is_awaited(const struct settings *settings);

/* The checked chain and key, as one PEM text. While they are awaited it is the copy that nginx has
 * already. Returns "" if there is none, and NULL on failure. */
const char *certificate_read(struct arena *arena, const char *dir, const struct settings *settings,
                             GError **error);

/* Replaces nginx's copy. */
bool certificate_save(const char *dir, const char *pem, GError **error);
