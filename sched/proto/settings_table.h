/* Every setting, declared once: its name, kind, default, bounds and help. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "model/settings.h"

/* The kinds up to SETTING_URL are held as strings. */
enum setting_kind {
    SETTING_TEXT, /* in which '#' and ';' start a comment only between spaces */
    SETTING_WORDS,
    SETTING_ENDPOINT, /* a URL without the final slash */
    SETTING_URL,
    SETTING_FLAG,
    SETTING_MODE,
    SETTING_COUNT,
    SETTING_REAL,
    SETTING_BYTES,
    SETTING_SECONDS,
};

/* What it takes for a new value to apply. */
enum setting_effect {
    EFFECT_RELOAD,
    EFFECT_RESTART, /* of the service that the section is named for, which reload does */
    EFFECT_DOWN_UP,
};

struct setting {
    const char *section, *key;
    enum setting_kind kind;
    size_t offset; /* in struct settings */
    const char *initial;
    const char *help;
    double min, max; /* of a number */
    enum setting_effect effect;
};

/* In order of section. Ends with {0}. */
extern const struct setting setting_table[];

/* Ignores letter case, and takes '-' or a space for '_'. The error suggests the nearest name. */
const struct setting *setting_find(const char *section, const char *key, GError **error);

/* Strings go in arena. The error names the setting and what it takes. */
bool setting_parse(const struct setting *setting, struct arena *arena, const char *text,
                   struct settings *settings, GError **error);

/* Text that setting_parse turns into the same value. */
const char *setting_format(const struct setting *setting, struct arena *arena,
                           const struct settings *settings);

/* "8 to 4096" or "yes or no"; "" for free text. */
const char *setting_range(const struct setting *setting, struct arena *arena);
