#include "web/page.h"

#include "web/session.h"

#include <stdio.h>
#include <time.h>

#define MAX_PAGE 1000000

void page_begin(struct web *web, const char *title_format, ...)
{
    va_list args;

    va_start(args, title_format);
    web->title = arena_own(web->arena, g_strdup_vprintf(title_format, args), g_free);
    va_end(args);
}

void page_use(struct web *web, const char *asset)
{
    *LIST_ADD(web->arena, web->assets) = asset;
}

/* One that opens with an address keeps its case. */
const char *page_sentence(const struct web *web, const char *message)
{
    bool opens_with_word = !memchr(message, '@', strcspn(message, " "));

    return arena_printf(web->arena, "%c%s%s",
                        opens_with_word ? g_ascii_toupper(*message) : *message, message + 1,
                        g_str_has_suffix(message, ".") ? "" : ".");
}

bool page_refuse(struct web *web, enum http_status status, const char *message)
{
    web->status = status;
    g_string_truncate(web->body, 0);
    page_begin(web, "%s",
               status == HTTP_NOT_FOUND     ? "Not found"
               : status == HTTP_FORBIDDEN   ? "Not allowed"
               : status == HTTP_UNAVAILABLE ? "Back soon"
                                            : "That did not work");
    markup(web, "<p class=\"lead\">%s</p>\n<p><a href=\"./\">Go to the front page</a></p>\n",
           message);
    return true;
}

bool page_not_found(struct web *web)
{
    return page_refuse(web, HTTP_NOT_FOUND, "There is no such page, or it is not yours to see.");
}

void html_form(struct web *web, const char *path)
{
    markup(web,
           "<form method=\"post\" action=\"%s\">"
           "<input type=\"hidden\" name=\"" FORM_TOKEN_FIELD "\" value=\"%s\">\n",
           path, session_form_token(web));
}

void html_table(struct web *web, const char *label, const char *headings)
{
    g_auto(GStrv) columns = g_strsplit(headings, "|", -1);

    markup(web,
           "<div class=\"table\" role=\"region\" aria-label=\"%s\" tabindex=\"0\"><table>\n"
           "<thead><tr>",
           label);
    for (char **column = columns; *column; column++) {
        bool is_number = **column == '>';

        markup(web, "<th scope=\"col\" class=\"%s\">%s</th>", is_number ? "number" : "",
               *column + is_number);
    }
    markup(web, "</tr></thead>\n<tbody>\n");
}

void html_table_end(struct web *web)
{
    markup(web, "</tbody></table></div>\n");
}

void html_tab(struct web *web, const char *path, const char *label, bool current)
{
    markup(web, "<a href=\"%s\" aria-current=\"%s\">%s</a>\n", path, current ? "page" : "false",
           label);
}

void html_fact(struct web *web, const char *name, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_autofree char *value = g_strdup_vprintf(format, args);
    va_end(args);
    markup(web, "<dt>%s</dt><dd>%s</dd>\n", name, value);
}

struct phrase phrase_time(int64_t time)
{
    struct phrase phrase = {"never"};
    struct tm parts;

    if (time && gmtime_r(&(time_t){time}, &parts))
        strftime(phrase.text, sizeof phrase.text, "%Y-%m-%d %H:%M UTC", &parts);
    return phrase;
}

struct phrase phrase_ago(const struct web *web, int64_t time)
{
    struct phrase phrase = {"never"};
    struct phrase length = text_seconds((double)ABS(web->now - time));

    if (time)
        g_snprintf(phrase.text, sizeof phrase.text, time > web->now ? "in %s" : "%s ago",
                   length.text);
    return phrase;
}

struct phrase phrase_count(double count)
{
    struct phrase phrase = {""};
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%.0f", CLAMP(count, 0, 1e18));

    for (int i = 0, end = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            phrase.text[end++] = ',';
        phrase.text[end++] = digits[i];
    }
    return phrase;
}

static int page_number(const struct web *web)
{
    int64_t page = web_param_int(web, "page");

    return (int)CLAMP(page, 1, MAX_PAGE);
}

int page_offset(const struct web *web)
{
    return (page_number(web) - 1) * PAGE_ROWS;
}

static void write_page_link(struct web *web, int page, const char *relation, const char *label)
{
    g_auto(GStrv) pairs = g_strsplit(web_variable(web, "QUERY_STRING"), "&", -1);

    markup(web, "<a rel=\"%s\" href=\"%s?", relation, web->path);
    for (char **pair = pairs; *pair; pair++)
        if (!g_str_has_prefix(*pair, "page=") && !g_str_equal(*pair, SAVED_PARAM))
            markup(web, "%s&amp;", *pair);
    markup(web, "page=%d\">%s</a>\n", page, label);
}

void html_pager(struct web *web, size_t rows_read)
{
    int page = page_number(web);

    if (page == 1 && rows_read <= PAGE_ROWS)
        return;
    markup(web, "<nav class=\"pager\" aria-label=\"Pages\">\n");
    if (page > 1)
        write_page_link(web, page - 1, "prev", "← Previous");
    markup(web, "<span>Page %d</span>\n", page);
    if (rows_read > PAGE_ROWS)
        write_page_link(web, page + 1, "next", "Next →");
    markup(web, "</nav>\n");
}
