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

/* Takes "section.key=value". */
bool settings_assign(struct arena *arena, const char *assignment, struct settings *settings,
                     GError **error);

/* The rules that span several settings. settings_read applies them. */
bool settings_check(const struct settings *settings, GError **error);

/* A whole file, with each setting's help. Those at their default are commented out. */
const char *settings_text(struct arena *arena, const struct settings *settings);
