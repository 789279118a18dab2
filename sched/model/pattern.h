/* An unanchored POSIX extended regular expression, compiled once and shared among threads. */
#pragma once

#include <regex.h>
#include <stdbool.h>
#include <string.h>

/* A search can take time in the square of the length. Clients send at most 255 bytes. */
#define PATTERN_MAX_TEXT_BYTES 1024

/* Zeroed, it matches everything. */
struct pattern {
    const char *text;
    regex_t *compiled;
};

static inline bool pattern_matches(const struct pattern *pattern, const char *text)
{
    return !pattern->compiled || (strlen(text) <= PATTERN_MAX_TEXT_BYTES &&
                                  regexec(pattern->compiled, text, 0, NULL, 0) == 0);
}
