/* Reading a request's values, and the answers that are not pages. */
#include "web/web.h"

#include "proto/address.h"

#include <fcgiapp.h>

const char *web_param(const struct web *web, const char *name)
{
    const char *value = g_hash_table_lookup(web->params, name);

    return value ? value : "";
}

bool web_has_param(const struct web *web, const char *name)
{
    return g_hash_table_contains(web->params, name);
}

int64_t web_param_int(const struct web *web, const char *name)
{
    gint64 value;

    return g_ascii_string_to_signed(web_param(web, name), 10, 1, G_MAXINT64, &value, NULL) ? value
                                                                                           : 0;
}

const char *web_variable(const struct web *web, const char *name)
{
    const char *value = FCGX_GetParam(name, web->environment);

    return value ? value : "";
}

void markup(struct web *web, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_autofree char *text = g_markup_vprintf_escaped(format, args);
    va_end(args);
    g_string_append(web->body, text);
}

bool web_answer(struct web *web, const char *type)
{
    web->type = type;
    return true;
}

bool web_redirect(struct web *web, const char *path)
{
    web->status = HTTP_SEE_OTHER;
    /* After a second slash of either kind, a browser would read the name of another site. */
    web_header(web, "Location: %s%s", address_url_path(web->settings->project.url),
               path + strspn(path, "/\\"));
    return true;
}

void web_header(struct web *web, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_autofree char *line = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *printable = text_printable(span_of(line), false);
    g_string_append_printf(web->headers, "%s\r\n", printable);
}

void web_allow_caching(struct web *web, int seconds)
{
    web->cacheable = true;
    web_header(web, "Cache-Control: public, max-age=%d", seconds);
}
