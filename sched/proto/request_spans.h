/* Finds where the raw bytes in a request end. Clients copy an app's stderr, its trickles and some
 * files into the request unescaped, so these may hold any tag, their own closing tag included.
 *
 * Each function reads from `at` up to `end`. Over a whole request they take linear time. */
#pragma once

#include "base/text.h"

#include <stddef.h>

/* The tag name that starts at `at`; of length 0 if none does. */
struct span raw_name(const char *at, const char *end);

static inline bool raw_is_close(const char *at, const char *end, struct span name)
{
    return end - at >= (ptrdiff_t)name.length + 3 && at[0] == '<' && at[1] == '/' &&
           at[name.length + 2] == '>' && memcmp(at + 2, name.bytes, name.length) == 0;
}

/* The first "</name>", or NULL. */
const char *raw_find_close(const char *at, const char *end, struct span name);

/* `at` follows the element's opening tag. Each returns its closing tag, or NULL. */
const char *raw_stderr_end(const char *at, const char *end);
const char *raw_trickle_end(const char *at, const char *end);
const char *raw_last_close(const char *at, const char *end, struct span name);

/* If this element comes next, gives its contents and moves past it. */
bool raw_take_element(const char **at, const char *end, const char *name, struct span *value_r);

/* The app's own bytes, from those between a trickle's </time> and its closing tag. */
struct span raw_trickle_body(const char *at, const char *end);

/* `at` follows </working_global_preferences>, where clients up to 7.22 paste a preferences file
 * that anyone may have written. Returns the end of that file, which is `at` if there is none. */
const char *raw_prefs_end(const char *at, const char *end);
