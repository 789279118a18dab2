/* The files in run/ that are made from the settings. */
#pragma once

#include "base/error.h"
#include "model/settings.h"

/* Writes the master page, the configurations of nginx and MariaDB, and last the applied settings.
 * Each is replaced in one step. */
bool config_write(const char *dir, const struct settings *settings, GError **error);
