/* HTML pages. A handler calls page_begin and then writes the content with markup(); the heading,
 * navigation and footer are put around it afterwards. Links are relative to the project's URL on
 * every page: <a href="hosts/7">. Browsers are told to refuse inline scripts and styles, style
 * attributes included. assets/tender.css lists the classes. */
#pragma once

#include "web/web.h"

/* The title is also the page's <h1>. */
void page_begin(struct web *web, const char *title_format, ...) G_GNUC_PRINTF(2, 3);

/* A page with this in its query says that a change has been saved. */
#define SAVED_PARAM "saved"

/* Has the page load a script (deferred, in the order given) or style sheet of assets/, such as
 * "host.js". "chart.js" is Chart.js. */
void page_use(struct web *web, const char *asset);

/* Whole pages that say one thing. Both return true. Use the second also for what exists but is
 * somebody else's. */
bool page_refuse(struct web *web, enum http_status status, const char *message);
bool page_not_found(struct web *web);

/* An error's message, which is a phrase as commands print it, as a sentence. */
const char *page_sentence(const struct web *web, const char *message);

/* Opens a <form> that posts to the path, with the token that proves where it came from. */
void html_form(struct web *web, const char *path);

/* Opens a table that scrolls sideways if it must, and its <tbody>. headings is like
 * "Host|Last contact|>Credit", where '>' marks a column of <td class="number">. */
void html_table(struct web *web, const char *label, const char *headings);
void html_table_end(struct web *web);

/* One link of a <nav class="tabs">. */
void html_tab(struct web *web, const char *path, const char *label, bool current);

/* One pair of a <dl class="facts">. */
void html_fact(struct web *web, const char *name, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* For markup's arguments: "2027-01-02 14:05 UTC"; "3 min ago" or "in 2 d"; "1,234,567". A time of
 * 0 is "never". */
struct phrase phrase_time(int64_t time);
struct phrase phrase_ago(const struct web *web, int64_t time);
struct phrase phrase_count(double count);

/* Long lists. Read up to PAGE_ROWS + 1 rows from page_offset, show PAGE_ROWS of them, and give
 * html_pager the number read. Its links keep the rest of the query. */
#define PAGE_ROWS 50
int page_offset(const struct web *web);
void html_pager(struct web *web, size_t rows_read);
