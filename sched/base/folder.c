#include "base/folder.h"

#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#define WALK_DESCRIPTORS 8

bool folder_make(const char *path, int mode, GError **error)
{
    return g_mkdir_with_parents(path, mode) == 0 || fail_errno(error, "cannot make %s", path);
}

bool folder_make_public(const char *path, GError **error)
{
    bool ok = mkdir(path, 0755) == 0 ? chmod(path, 0755) == 0 : errno == EEXIST;

    return ok || fail_errno(error, "cannot make the folder %s", path);
}

static bool sync_by(int (*sync)(int descriptor), const char *path, GError **error)
{
    g_auto(Descriptor) folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    return (folder >= 0 && sync(folder) == 0) || fail_errno(error, "cannot sync %s", path);
}

bool folder_sync(const char *path, GError **error)
{
    return sync_by(fsync, path, error);
}

bool folder_sync_file_system(const char *path, GError **error)
{
    return sync_by(syncfs, path, error);
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int kind G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED)
{
    remove(path);
    return 0;
}

static int remove_below(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    return place->level > 0 ? remove_entry(path, status, kind, place) : 0;
}

void folder_empty(const char *path)
{
    g_autofree char *inside = g_build_filename(path, ".", NULL);

    nftw(inside, remove_below, WALK_DESCRIPTORS, FTW_DEPTH | FTW_PHYS);
}

void folder_remove(const char *path)
{
    nftw(path, remove_entry, WALK_DESCRIPTORS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

bool path_lies_in(const char *path, const char *folder)
{
    g_autofree char *inner = realpath(path, NULL), *outer = realpath(folder, NULL);
    g_autofree char *parent = g_path_get_dirname(path);

    if (!inner)
        return !g_str_equal(parent, path) && path_lies_in(parent, folder);
    return outer && g_str_has_prefix(inner, outer) && strchr("/", inner[strlen(outer)]);
}
