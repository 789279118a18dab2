#include "db/sql_format.h"

#include "base/text.h"

#include <mysql.h>

static void append_quoted(GString *sql, const char *bytes, size_t length)
{
    size_t start = sql->len + 1;

    g_string_append_c(sql, '\'');
    g_string_set_size(sql, start + 2 * length);
    g_string_truncate(sql,
                      start + (length ? mysql_escape_string(sql->str + start, bytes, length) : 0));
    g_string_append_c(sql, '\'');
}

/* Without an exponent the server reads a fraction as a DECIMAL, and converts that through text. */
static void append_real(GString *sql, double value)
{
    size_t start = sql->len;

    text_append_real(sql, value);
    if (strchr(sql->str + start, '.') && !strchr(sql->str + start, 'e'))
        g_string_append(sql, "e0");
}

static bool skip(const char **format, const char *conversion)
{
    size_t length = strlen(conversion);

    if (strncmp(*format, conversion, length) != 0)
        return false;
    *format += length;
    return true;
}

void sql_format(GString *sql, struct sql_list *list, const char *format, va_list args)
{
    while (*format) {
        size_t plain = strcspn(format, list ? "%{}" : "%");

        if (plain > 0) {
            g_string_append_len(sql, format, (gssize)plain);
            format += plain;
        } else if (skip(&format, "%ld")) {
            text_append_int(sql, va_arg(args, int64_t));
        } else if (skip(&format, "%d")) {
            int value = va_arg(args, int);

            text_append_int(sql, value);
        } else if (skip(&format, "%g")) {
            append_real(sql, va_arg(args, double));
        } else if (skip(&format, "%s")) {
            const char *text = va_arg(args, const char *);

            append_quoted(sql, text, strlen(text));
        } else if (skip(&format, "%.*s")) {
            size_t length = (size_t)va_arg(args, int);

            append_quoted(sql, va_arg(args, const char *), length);
        } else if (list && skip(&format, "{")) {
            sql = g_string_truncate(list->separator, 0);
        } else if (list && skip(&format, "}")) {
            sql = g_string_truncate(list->tail, 0);
        } else {
            g_error("unknown conversion in SQL at \"%s\"", format);
        }
    }
}
