#include "base/layout.h"

#include <glib.h>

char *layout_installed(const char *folder, const char *name)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);

    if (!program)
        g_error("/proc is not mounted");
    g_autofree char *path = g_build_filename(program, "..", "..", folder, name, NULL);
    return g_canonicalize_filename(path, NULL);
}
