/* An unanchored POSIX extended regular expression, compiled once and shared among threads. */
#pragma once

#include <regex.h>
#include <stdbool.h>

/* Zeroed, it matches everything. */
struct pattern {
    const char *text;
    regex_t *compiled;
};

static inline bool pattern_matches(const struct pattern *pattern, const char *text)
{
    return !pattern->compiled || regexec(pattern->compiled, text, 0, NULL, 0) == 0;
}
