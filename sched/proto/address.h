/* The project's URL, and the addresses that its nginx listens on. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "model/settings.h"

#include <gio/gio.h>

/* The URL as clients normalise it, or NULL with the reason why they could not use it. */
const char *address_clean_url(struct arena *arena, const char *text, GError **error);

/* What clients fetch or post to. */
enum place {
    PLACE_MASTER,
    PLACE_SCHEDULER,
    PLACE_UPLOAD,
    PLACE_DOWNLOAD,
    PLACE_COUNT
};

/* The URL that clients are given, and the one that they would be had the project not moved. */
const char *address_url(struct arena *arena, const struct settings *settings, enum place place);
const char *address_usual_url(struct arena *arena, const struct settings *settings,
                              enum place place);

/* Whether the scheduler and the upload service each have a path to themselves. */
bool address_check_places(const struct settings *settings, GError **error);

/* Of a clean URL. Its path begins with a slash. */
const char *address_url_path(const char *url);
const char *address_url_host(struct arena *arena, const char *url);
bool address_is_https(const char *url);

/* The GInetSocketAddresses of [web] listen, or else those that the URLs imply.
 * The caller owns the result. Returns NULL on failure. */
GPtrArray *address_listeners(const struct settings *settings, GError **error);

/* With a certificate every listener does, except on port 80 and on the port of an http URL. */
bool address_speaks_tls(const struct settings *settings, GInetSocketAddress *listener);
