#include "tools/files/download_set.h"

#include "base/folder.h"
#include "base/layout.h"
#include "tools/files/staging.h"

#include <stdio.h>
#include <sys/stat.h>

struct staged_download {
    const char *staged, *path;
};

void download_set_clear(struct download_set *set)
{
    if (!set->staging)
        return;
    g_clear_pointer(&set->staging, staging_release);
    staging_sweep(set->cli);
}

static const char *stored_path(const struct download_set *set, const char *path)
{
    return arena_printf(set->cli->arena, "%s/" PATH_DOWNLOAD "/%s", set->cli->dir, path);
}

/* Where to write what will become download/PATH. */
static const char *stage(struct download_set *set, const char *path)
{
    struct arena *arena = set->cli->arena;
    const char *staged =
        arena_printf(arena, "%s/%zu", staging_folder(set->staging), set->files.count);

    *LIST_ADD(arena, set->files) = (struct staged_download){staged, path};
    return staged;
}

static bool add_gzipped(struct download_set *set, const char *plain, const char *path,
                        double *bytes_r, GError **error)
{
    const char *staged = stage(set, arena_printf(set->cli->arena, "%s.gz", path));
    struct stat status;

    if (!filing_gzip(plain, staged, error))
        return false;
    if (stat(staged, &status) != 0)
        return fail_errno(error, "cannot read %s", staged);
    *bytes_r = (double)status.st_size;
    return true;
}

bool download_set_add(struct download_set *set, const char *source, const struct digest *digest,
                      const char *path, double *gzipped_bytes_r, GError **error)
{
    const char *plain = stored_path(set, path);
    bool stored = g_file_test(plain, G_FILE_TEST_EXISTS);
    struct digest found;

    if (!set->staging && !(set->staging = staging_new(set->cli, error)))
        return false;
    if (!stored)
        plain = stage(set, path);
    if (!(stored ? filing_digest(plain, &found, error) : filing_copy(source, plain, &found, error)))
        return false;
    if (!g_str_equal(found.sha256, digest->sha256))
        return stored ? fail(error, ERROR_INPUT,
                             "%s differs from %s, and clients never fetch one name twice; give the "
                             "new contents a new name",
                             source, plain)
                      : fail(error, ERROR_INPUT, "%s changed while it was being read", source);
    return !gzipped_bytes_r || add_gzipped(set, plain, path, gzipped_bytes_r, error);
}

static bool place(const struct download_set *set, const struct staged_download *file,
                  GError **error)
{
    const char *stored = stored_path(set, file->path);

    for (const char *end = strchr(file->path, '/'); end; end = strchr(end + 1, '/')) {
        g_autofree char *folder = g_strndup(file->path, (size_t)(end - file->path));

        if (!folder_make_public(stored_path(set, folder), error))
            return false;
    }
    return rename(file->staged, stored) == 0 || fail_errno(error, "cannot store %s", stored);
}

bool download_set_publish(struct download_set *set, GError **error)
{
    const char *download = cli_path(set->cli, PATH_DOWNLOAD);

    if (set->files.count > 0 && !folder_sync_file_system(download, error))
        return false;
    LIST_EACH (file, set->files)
        if (!place(set, file, error))
            return false;
    /* Even if all were there: whoever put one there may have died before its own sync. */
    return !set->staging || folder_sync_file_system(download, error);
}
