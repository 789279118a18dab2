/* What the host, status and admin pages are built from: figures, report tables and charts. */
#pragma once

#include "report/cell.h"
#include "web/gauge.h"
#include "web/page.h"

/* page_begin, with the style sheet for all of these. */
void dash_begin(struct web *web, const char *title);

/* Has the arena drop the reference. Returns value, which may be NULL. */
json_t *json_keep(struct arena *arena, json_t *value);

/* One of a <div class="stats">. */
void html_stat(struct web *web, const char *figure, const char *label);

/* A <td> with a whole number. */
void html_count(struct web *web, int64_t count);

/* Says when a reading was taken, unless that was just now; or that there is none yet. */
void html_reading_age(struct web *web, struct glance glance);

/* A report's warning, in which commands stand between backticks. */
void html_remark(struct web *web, const char *text);

/* For a page whose gauge has no reading yet. Returns true. */
bool page_still_counting(struct web *web);

/* An array of objects. Each row's first cell is a link to `path` and the row's `key`, if path is
 * not NULL. */
struct row_link {
    const char *path, *key;
};
void html_report(struct web *web, const char *label, const json_t *rows,
                 const struct column *columns, struct row_link link);

/* A chart, for assets/charts.js, which gives the forms of `plot`. Takes the reference. The caller
 * gives the same figures as text too. */
void html_chart(struct web *web, const char *title, json_t *plot);

/* One of a plot's "series". Takes the reference. */
json_t *chart_series(const char *label, const char *colour, json_t *values);

/* An array of one member of each row. */
json_t *chart_values(const json_t *rows, const char *key);

/* A chart's figures, folded away. */
void html_chart_table(struct web *web, const char *label, const json_t *rows,
                      const struct column *columns);
