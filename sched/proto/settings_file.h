/* Reads and writes tender.conf. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "model/settings.h"

/* Every setting at its default. */
void settings_defaults(struct settings *settings_r);

/* Strings go in arena. An error names the file, the setting and the cause. */
bool settings_read(struct arena *arena, const char *path, struct settings *settings_r,
                   GError **error);
