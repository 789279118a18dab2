#include "tools/files/manifest.h"

#define SUM_DIGITS 64
#define GAP "  "

static int compare_paths(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    return strcmp(a, b);
}

static bool add_line(GTree *sums, const char *line)
{
    if (strspn(line, "0123456789abcdef") != SUM_DIGITS || !g_str_has_prefix(line + SUM_DIGITS, GAP))
        return false;
    g_tree_insert(sums, g_strdup(line + SUM_DIGITS + strlen(GAP)), g_strndup(line, SUM_DIGITS));
    return true;
}

GTree *manifest_read(const char *folder, GError **error)
{
    g_autoptr(GTree) sums = g_tree_new_full(compare_paths, NULL, g_free, g_free);
    g_autofree char *path = g_build_filename(folder, MANIFEST_NAME, NULL);
    g_autofree char *text = NULL;

    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_get_contents(path, &text, NULL, error))
        return NULL;
    for (char *rest = text, *line; (line = strsep(&rest, "\r\n"));) {
        if (*line && !add_line(sums, line)) {
            fail(error, ERROR_INPUT, "%s is not a list of checksums; choose another folder", path);
            return NULL;
        }
    }
    return g_steal_pointer(&sums);
}

static gboolean append_line(void *path, void *sum, void *text)
{
    g_string_append_printf(text, "%s" GAP "%s\n", (const char *)sum, (const char *)path);
    return FALSE;
}

bool manifest_write(const char *folder, GTree *sums, GError **error)
{
    g_autofree char *path = g_build_filename(folder, MANIFEST_NAME, NULL);
    g_autoptr(GString) text = g_string_new(NULL);

    g_tree_foreach(sums, append_line, text);
    return g_file_set_contents_full(path, text->str, (gssize)text->len,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    0666, error);
}
