#include "model/file_name.h"

#include "base/text.h"

#define MAX_URL_BYTES 250

bool file_is_open_name(const char *name)
{
    return *name && *name != '/' && strlen(name) <= NAME_MAX_BYTES && !g_str_equal(name, ".") &&
           !strstr(name, "..") && !strpbrk(name, "<>&%\\") && text_is_one_line(name);
}

bool file_is_url(const char *url)
{
    return (g_str_has_prefix(url, "http://") || g_str_has_prefix(url, "https://")) &&
           strlen(url) <= MAX_URL_BYTES && !strpbrk(url, " <>") && text_is_one_line(url);
}

bool file_is_physical_name(const char *name)
{
    g_auto(GStrv) parts = g_strsplit(name, "/", -1);

    for (char **part = parts; *part; part++)
        if (!text_is_name(*part))
            return false;
    return *name && strlen(name) <= NAME_MAX_BYTES;
}
