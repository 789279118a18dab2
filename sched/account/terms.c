#include "account/terms.h"

#include "base/text.h"

#include <errno.h>
#include <sys/stat.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static bool read_text(const char *path, char **text_r, GError **error)
{
    struct stat status;
    gsize length;

    if (stat(path, &status) != 0)
        return errno == ENOENT || fail_errno(error, "cannot read " PATH_TERMS);
    if (status.st_size > TERMS_MAX_BYTES)
        return fail(error, ERROR_SYSTEM, TERMS_TOO_LONG);
    return g_file_get_contents(path, text_r, &length, error) &&
           (g_utf8_validate_len(*text_r, length, NULL) ||
            fail(error, ERROR_SYSTEM, PATH_TERMS " is not UTF-8; save it as UTF-8"));
}

const char *terms_read(struct arena *arena, const char *dir, GError **error)
{
    g_autofree char *raw = NULL;

    if (!read_text(arena_printf(arena, "%s/" PATH_TERMS, dir), &raw, error))
        return NULL;
    g_autoptr(GString) text = g_string_new(raw);

    g_string_replace(text, BYTE_ORDER_MARK, "", 0);
    g_string_replace(text, "\r\n", "\n", 0);
    g_strdelimit(text->str, "\r", '\n');
    return g_strstrip(arena_own(arena, text_printable(span_of(text->str), true), g_free));
}
