/* Numbers and untrusted bytes, to and from text. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define MEGABYTE (1024.0 * 1024.0)
#define GIGABYTE (1024.0 * MEGABYTE)
#define HOUR 3600
#define DAY 86400

/* Bytes that someone else owns. They may hold NUL. */
struct span {
    const char *bytes;
    size_t length;
};

/* Several times faster than printf, for SQL and replies. A real keeps 15 significant digits, and
 * one that is not finite is written as 0. */
void text_append_int(GString *text, int64_t value);
void text_append_real(GString *text, double value);

/* Each takes the whole of text, and only a finite value that is not negative.
 * A size may end in K, M, G or T (powers of 1024, with or without B or iB), a duration in s, m, h
 * or d. Letter case and a space before the unit make no difference. */
bool text_parse_real(const char *text, double *value_r);
bool text_parse_bytes(const char *text, double *bytes_r);
bool text_parse_seconds(const char *text, double *seconds_r);

/* "1.5 GB" and "2.3 h", by value, so that they can be used inside one printf call. */
struct phrase {
    char text[32];
};
struct phrase text_bytes(double bytes);
struct phrase text_seconds(double seconds);

/* Valid UTF-8 that cannot steer a terminal or forge a log line: control characters become '?'.
 * With keep_lines, LF and tab stay. The caller frees the result. */
char *text_printable(struct span raw, bool keep_lines);

/* Whether text is valid UTF-8 with no control character, and so safe to show on one line. */
bool text_is_one_line(const char *text);

/* What some editors put at the start of a file, and word processors between words. */
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define NO_BREAK_SPACE "\xC2\xA0"
const char *text_skip_byte_order_mark(const char *text);

/* Whether text may name an app, job, batch or submitter, and so also a file: 1 to NAME_MAX_BYTES
 * of letters, digits and "._+-=,@", not starting with '.' or '-', and without "..". */
#define NAME_MAX_BYTES 200
#define NAME_RULE "use up to 200 letters, digits and ._+-=,@ with no '..' and no leading . or -"
bool text_is_name(const char *text);

static inline struct span span_of(const char *text)
{
    return (struct span){text, strlen(text)};
}
