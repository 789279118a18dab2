#include "proto/master_page.h"

#define LINE_BYTES 255

GStrv master_page_schedulers(const char *page)
{
    /* A link must begin its line, or follow another tag. */
    g_autoptr(GRegex) marker =
        g_regex_new("(?|<scheduler>\\s*([^<]*?)\\s*</scheduler>|"
                    "^(?:.*>.*)?<link rel=\"boinc_scheduler\" href=\"([^\"]*)\")",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GPtrArray) urls = g_ptr_array_new_with_free_func(g_free);

    for (size_t length; *page; page += length) {
        g_autoptr(GMatchInfo) match = NULL;

        for (length = 1; length < LINE_BYTES && page[length] && page[length - 1] != '\n';)
            length++;
        g_regex_match_full(marker, page, (gssize)length, 0, 0, &match, NULL);
        for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
            g_autofree char *url = g_match_info_fetch(match, 1);

            if (*url && !g_ptr_array_find_with_equal_func(urls, url, g_str_equal, NULL))
                g_ptr_array_add(urls, g_steal_pointer(&url));
        }
    }
    g_ptr_array_add(urls, NULL);
    return (GStrv)g_ptr_array_free(g_steal_pointer(&urls), FALSE);
}
