#include "model/file_name.h"

#include "base/text.h"

#define MAX_URL_BYTES 250

static bool is_printable(const char *text)
{
    g_autofree char *printable = text_printable(span_of(text), false);

    return g_str_equal(text, printable);
}

bool file_is_open_name(const char *name)
{
    return *name && *name != '/' && strlen(name) <= NAME_MAX_BYTES && !g_str_equal(name, ".") &&
           !strstr(name, "..") && !strpbrk(name, "<>&%\\") && is_printable(name);
}

bool file_is_url(const char *url)
{
    return (g_str_has_prefix(url, "http://") || g_str_has_prefix(url, "https://")) &&
           strlen(url) <= MAX_URL_BYTES && !strpbrk(url, " <>") && is_printable(url);
}

bool file_is_physical_name(const char *name)
{
    g_auto(GStrv) parts = g_strsplit(name, "/", -1);

    for (char **part = parts; *part; part++)
        if (!text_is_name(*part))
            return false;
    return *name && strlen(name) <= NAME_MAX_BYTES;
}
