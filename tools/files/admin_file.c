#include "tools/files/admin_file.h"

#include "proto/xml_file.h"

#include <sys/stat.h>

bool admin_file_read(struct arena *arena, const char *path, struct span *text_r, GError **error)
{
    struct stat status;
    char *text;

    if (stat(path, &status) != 0)
        return fail_errno(error, "cannot read %s", path);
    if (status.st_size > XML_FILE_MAX_BYTES)
        return fail(error, ERROR_INPUT, "%s is over the limit of %s; is it the right file?", path,
                    text_bytes(XML_FILE_MAX_BYTES).text);
    if (!g_file_get_contents(path, &text, &text_r->length, error))
        return false;
    text_r->bytes = arena_own(arena, text, g_free);
    return text_r->length > 0 || fail(error, ERROR_INPUT, "%s is empty; was it saved?", path);
}

bool admin_file_blame(const char *path, GError **error)
{
    g_prefix_error(error, "%s: ", path);
    return false;
}
