#include "tools/cli/output.h"

#include <stdio.h>

static void print_safely(FILE *stream, const char *prefix, const char *format, va_list args)
    G_GNUC_PRINTF(3, 0);

static void print_safely(FILE *stream, const char *prefix, const char *format, va_list args)
{
    g_autofree char *raw = g_strdup_vprintf(format, args);
    g_autofree char *text = text_printable(span_of(raw), true);

    fprintf(stream, "%s%s\n", prefix, text);
}

void output_text(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    print_safely(stdout, "", format, args);
    va_end(args);
}

void output_warning(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    print_safely(stderr, "tender: warning: ", format, args);
    va_end(args);
}

static void print_json(const json_t *value)
{
    json_dumpf(value, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
    putchar('\n');
}

void output_line(const struct cli *cli, json_t *value, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    if (cli->json)
        print_json(value);
    else
        print_safely(stdout, "", format, args);
    va_end(args);
    json_decref(value);
}

void output_with(const struct cli *cli, json_t *value, void (*show)(const json_t *value))
{
    (cli->json ? print_json : show)(value);
    json_decref(value);
}

void output_table(const struct cli *cli, json_t *rows, const struct column *columns,
                  const char *if_empty)
{
    if (cli->json)
        print_json(rows);
    else if (json_array_size(rows) == 0)
        output_text("%s", if_empty);
    else
        output_text_table(rows, columns);
    json_decref(rows);
}

static int text_width(const char *text)
{
    return (int)g_utf8_strlen(text, -1);
}

void output_text_table(const json_t *rows, const struct column *columns)
{
    size_t count = 0;

    while (columns[count].key)
        count++;
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    g_autofree int *widths = g_new0(int, count + 1);

    for (size_t row = 0; row <= json_array_size(rows); row++) {
        for (size_t i = 0; i < count; i++) {
            char *text = row == 0 ? g_strdup(columns[i].heading)
                                  : cell_text(json_array_get(rows, row - 1), &columns[i]);

            widths[i] = MAX(widths[i], text_width(text));
            g_ptr_array_add(cells, text);
        }
    }
    for (size_t i = 0, column = 0; i < cells->len; i++) {
        const char *text = cells->pdata[i];
        bool last = column + 1 == count;

        printf("%s%*s", text, last ? 0 : widths[column] - text_width(text) + 2, last ? "\n" : "");
        column = last ? 0 : column + 1;
    }
}

void output_text_fields(const json_t *object, const struct column *fields)
{
    int width = 0;

    for (const struct column *field = fields; field->key; field++)
        width = MAX(width, text_width(field->heading));
    for (const struct column *field = fields; field->key; field++) {
        g_autofree char *text = cell_text(object, field);

        printf("%-*s  %s\n", width, field->heading, text);
    }
}

void output_progress(const char *what, int64_t done, int64_t total)
{
    static int64_t shown_at;
    int64_t now = g_get_monotonic_time();

    if (shown_at == 0)
        shown_at = now;
    if (now - shown_at < G_USEC_PER_SEC)
        return;
    shown_at = now;
    if (total > 0)
        fprintf(stderr, "%s: %ld of %ld\n", what, done, total);
    else
        fprintf(stderr, "%s: %ld\n", what, done);
}
