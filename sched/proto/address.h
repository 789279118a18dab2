/* The project's URL, and the addresses that its nginx listens on. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "model/settings.h"

#include <gio/gio.h>

/* The URL as clients normalise it, or NULL with the reason why they could not use it. */
const char *address_clean_url(struct arena *arena, const char *text, GError **error);

/* Of a clean URL: its path, which begins and ends with a slash. */
const char *address_url_path(const char *url);

/* The GInetSocketAddresses of [web] listen, or else the one that the URL implies.
 * The caller owns the result. Returns NULL on failure. */
GPtrArray *address_listeners(const struct settings *settings, GError **error);
