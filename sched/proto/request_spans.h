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

/* These look at what comes next, after any white space. The first two return what follows it, or
 * NULL if it is not that text or a whole element; the third gives a length of 0 if it is no tag. */
const char *raw_skip_text(const char *at, const char *end, const char *text);
const char *raw_skip_element(const char *at, const char *end);
struct span raw_next_name(const char *at, const char *end);

/* `at` follows <stderr_out>. Until one holds an app's text, every tag is the client's own. */
bool raw_stderr_is_from_app(const char *at, const char *end);

/* From there on, a stderr ends where its result closes and another with a stderr opens, or else at
 * `last`, from raw_last_stderr_end. So an app's text can add a report, but never hide one. */
const char *raw_stderr_end(const char *at, const char *last);

/* `at` follows the element's opening tag. Each returns a closing tag, or NULL. */
const char *raw_bare_stderr_end(const char *at, const char *end);
const char *raw_last_stderr_end(const char *at, const char *end); /* of the whole request */
const char *raw_trickle_end(const char *at, const char *end);
const char *raw_last_close(const char *at, const char *end, struct span name);

/* If this element comes next and is short, gives its contents and moves past it. */
bool raw_take_element(const char **at, const char *end, const char *name, struct span *value_r);

/* The app's own bytes, from those between a trickle's </time> and its closing tag. */
struct span raw_trickle_body(const char *at, const char *end);

/* `at` follows </working_global_preferences>, where clients up to 7.22 paste a preferences file
 * that anyone may have written. Returns the end of that file, which is `at` if there is none. */
const char *raw_prefs_end(const char *at, const char *end);
