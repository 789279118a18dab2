#include "web/dash.h"

#include <stdlib.h>

#define JUST_NOW_SECONDS 10

void dash_begin(struct web *web, const char *title)
{
    page_begin(web, "%s", title);
    page_use(web, "dash.css");
}

static void drop_json(void *value)
{
    json_decref(value);
}

json_t *json_keep(struct arena *arena, json_t *value)
{
    return value ? arena_own(arena, value, drop_json) : NULL;
}

void html_stat(struct web *web, const char *figure, const char *label)
{
    markup(web, "<div class=\"stat\"><b>%s</b> <span>%s</span></div>\n", figure, label);
}

void html_count(struct web *web, int64_t count)
{
    markup(web, "<td class=\"number\">%s</td>", phrase_count((double)count).text);
}

void html_reading_age(struct web *web, struct glance glance)
{
    if (!glance.value)
        markup(web, "<p class=\"quiet\">These figures are still being counted.</p>\n");
    else if (web->now - glance.time > JUST_NOW_SECONDS)
        markup(web, "<p class=\"quiet\">Counted %s.</p>\n", phrase_ago(web, glance.time).text);
}

void html_remark(struct web *web, const char *text)
{
    g_auto(GStrv) pieces = g_strsplit(text, "`", -1);

    markup(web, "<p class=\"note warn\">");
    for (int i = 0; pieces[i]; i++)
        if (i % 2)
            markup(web, "<code>%s</code>", pieces[i]);
        else
            markup(web, "%s", pieces[i]);
    markup(web, "</p>\n");
}

bool page_still_counting(struct web *web)
{
    web_header(web, "Retry-After: 5");
    web_header(web, "Refresh: 5");
    return page_refuse(web, HTTP_UNAVAILABLE,
                       "The figures are still being counted. Try again in a few seconds.");
}

static bool holds_numbers(const json_t *rows, const struct column *column)
{
    return column->cell != CELL_PLAIN ||
           !json_is_string(json_object_get(json_array_get(rows, 0), column->key));
}

static void write_row(struct web *web, const json_t *rows, const json_t *row,
                      const struct column *columns, struct row_link link)
{
    markup(web, "<tr>");
    for (const struct column *column = columns; column->key; column++) {
        const json_t *value = json_object_get(row, column->key);
        g_autofree char *text = cell_text(row, column);

        if (column == columns && link.path) {
            g_autofree char *key = cell_text(row, &(struct column){.key = link.key});
            g_autofree char *escaped = g_uri_escape_string(key, NULL, false);

            markup(web, "<td class=\"%s\"><a href=\"%s%s\">%s</a></td>",
                   json_is_string(value) ? "name" : "number", link.path, escaped, text);
        } else if (column->cell == CELL_PLAIN && json_integer_value(value) > 0) {
            html_count(web, json_integer_value(value));
        } else {
            markup(web, "<td class=\"%s\">%s</td>", holds_numbers(rows, column) ? "number" : "",
                   text);
        }
    }
    markup(web, "</tr>\n");
}

void html_report(struct web *web, const char *label, const json_t *rows,
                 const struct column *columns, struct row_link link)
{
    g_autoptr(GString) headings = g_string_new(NULL);

    for (const struct column *column = columns; column->key; column++)
        g_string_append_printf(headings, "|%s%s", holds_numbers(rows, column) ? ">" : "",
                               column->heading);
    html_table(web, label, headings->str + 1);
    for (size_t i = 0; i < json_array_size(rows); i++)
        write_row(web, rows, json_array_get(rows, i), columns, link);
    html_table_end(web);
}

static void use_charts(struct web *web)
{
    LIST_EACH (asset, web->assets)
        if (g_str_equal(*asset, "charts.js"))
            return;
    page_use(web, "chart.js");
    page_use(web, "charts.js");
}

void html_chart(struct web *web, const char *title, json_t *plot)
{
    char *text = json_dumps(plot, JSON_COMPACT | JSON_REAL_PRECISION(5));

    use_charts(web);
    markup(web,
           "<figure class=\"chart\"><figcaption>%s</figcaption><div><canvas role=\"img\" "
           "aria-label=\"Chart: %s\" data-plot=\"%s\"></canvas></div></figure>\n",
           title, title, text);
    free(text);
    json_decref(plot);
}

json_t *chart_series(const char *label, const char *colour, json_t *values)
{
    return json_pack("{ss ss so}", "label", label, "colour", colour, "values", values);
}

json_t *chart_values(const json_t *rows, const char *key)
{
    json_t *values = json_array();

    for (size_t i = 0; i < json_array_size(rows); i++)
        json_array_append(values, json_object_get(json_array_get(rows, i), key));
    return values;
}

void html_chart_table(struct web *web, const char *label, const json_t *rows,
                      const struct column *columns)
{
    markup(web, "<details class=\"figures\"><summary>The figures as a table</summary>\n");
    html_report(web, label, rows, columns, (struct row_link){0});
    markup(web, "</details>\n");
}
