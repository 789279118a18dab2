/* Configurations for nginx, made from the settings. Each function returns text in arena, or NULL.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "model/settings.h"

/* For the project's own nginx, which holds all the routes. pem is from certificate_read. */
const char *nginx_conf(struct arena *arena, const struct settings *settings, const char *pem,
                       GError **error);

/* For another nginx on this machine, which passes requests on to the project's own: the locations
 * alone, or a whole server. The paths of its certificate and key may be "" if no URL is https. */
const char *nginx_site_locations(struct arena *arena, const struct settings *settings,
                                 GError **error);
const char *nginx_site(struct arena *arena, const struct settings *settings,
                       const char *certificate, const char *key, GError **error);
