#include "upload/moved.h"

#include "base/descriptor.h"
#include "base/folder.h"
#include "base/layout.h"
#include "base/secret.h"
#include "model/task.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define PATH_PERMITS PATH_UPLOAD "/moved"
#define PERMIT_SUFFIX ".permit"

/* By its hash, so that no name can leave the folder. */
static const char *permit_path(struct arena *arena, const char *dir, const char *old_name)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, old_name, -1);

    return arena_printf(arena, "%s/" PATH_PERMITS "/%.2s/%s", dir, hash, hash);
}

static const char *validity_path(struct arena *arena, const char *dir, const char *output)
{
    return arena_printf(arena, "%s/%s" PERMIT_SUFFIX, dir, task_output_path(arena, output));
}

bool moved_permit_write(const char *dir, const char *old_name, struct moved_permit permit,
                        GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    const char *path = permit_path(arena, dir, old_name);
    g_autofree char *folder = g_path_get_dirname(path);
    const char *text = arena_printf(arena, "%s %" PRId64 " %s", permit.output, permit.max_bytes,
                                    permit.certificate);

    if (!folder_make(folder, 0750, error))
        return false;
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0640, error) &&
           (link(path, validity_path(arena, dir, permit.output)) == 0 ||
            fail_errno(error, "cannot link to %s", path));
}

bool moved_permit_read(struct arena *arena, const char *old_name, struct moved_permit *permit_r,
                       GError **error)
{
    const char *path = permit_path(arena, ".", old_name);
    g_autoptr(GError) failure = NULL;
    g_autofree char *text = NULL;

    *permit_r = (struct moved_permit){0};
    if (!g_file_get_contents(path, &text, NULL, &failure))
        return g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_NOENT) ||
               fail(error, ERROR_SYSTEM, "%s", failure->message);
    char **words = arena_own(arena, g_strsplit(text, " ", 3), (GDestroyNotify)g_strfreev);

    if (g_strv_length(words) != 3)
        return fail(error, ERROR_SYSTEM, "%s is damaged", path);
    if (access(validity_path(arena, ".", words[0]), F_OK) != 0)
        return errno == ENOENT || fail_errno(error, "cannot look for the permit of %s", words[0]);
    *permit_r = (struct moved_permit){words[0], strtoll(words[1], NULL, 10), words[2]};
    return true;
}

bool moved_certificate_matches(const struct moved_permit *permit, const char *token)
{
    return !*permit->certificate || secret_equal(token, permit->certificate);
}

bool moved_settle(const char *path)
{
    g_autofree char *moved = g_strconcat(path, MOVED_SUFFIX, NULL);
    g_autofree char *parent = g_path_get_dirname(path);

    if (rename(moved, path) != 0)
        return false;
    g_auto(Descriptor) folder = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    return folder >= 0 && fsync(folder) == 0;
}
