/* Looking at a project from outside, as a client would. */
#pragma once

#include "supervisor/part.h"

/* Whether the project's own MariaDB has finished starting. Its socket is there before that. */
bool probe_database_greets(const char *dir);

/* Whether the project's nginx could listen where the settings say. running has the settings with
 * which it listens now, or is NULL. */
bool probe_ports_free(const struct settings *settings, const struct settings *running,
                      GError **error);

/* If nginx runs, returns once run/nginx.conf is in force. */
bool probe_reload_nginx(const char *dir, GError **error);

/* Whether the part does its work just now. */
bool probe_works(const char *dir, enum part part);

/* Returns once every part does its work, or with the log of one that will not start. */
bool probe_await_service(const char *dir, const struct settings *settings, GError **error);
