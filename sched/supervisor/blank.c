#include "supervisor/blank.h"

#include "base/layout.h"

#include <sys/stat.h>

static gboolean fill_mark(const GMatchInfo *match, GString *result, void *fillings)
{
    g_autofree char *mark = g_match_info_fetch(match, 0);
    const struct filling *filling = fillings;

    while (filling->mark && !g_str_equal(filling->mark, mark))
        filling++;
    g_string_append(result, filling->mark ? filling->text : mark);
    return FALSE;
}

const char *blank_fill(struct arena *arena, const char *path, const struct filling *fillings,
                       GError **error)
{
    g_autoptr(GRegex) marks = g_regex_new("@[A-Z_]+@", G_REGEX_RAW, 0, NULL);
    g_autofree char *text = NULL;

    if (!g_file_get_contents(path, &text, NULL, error))
        return NULL;
    return arena_own(
        arena, g_regex_replace_eval(marks, text, -1, 0, 0, fill_mark, (void *)fillings, error),
        g_free);
}

const char *blank_fill_installed(struct arena *arena, const char *name,
                                 const struct filling *fillings, GError **error)
{
    g_autofree char *path = layout_installed("share/tender/deploy", name);

    return blank_fill(arena, path, fillings, error);
}

/* The file takes the group of run/. */
bool blank_save(const char *dir, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    mode_t mask = umask(0);
    bool saved =
        g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0640, error);

    umask(mask);
    return saved;
}
