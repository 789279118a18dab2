#include "tools/files/staging.h"

#include "base/clock.h"
#include "base/descriptor.h"
#include "base/layout.h"
#include "tools/cli/output.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define PATH_INCOMING PATH_DOWNLOAD "/.incoming"
#define LOCK_FILE "lock"
/* A folder with no lock file yet may be one that is being made. */
#define MAKING_SECONDS HOUR

struct staging {
    char *folder;
    int lock;
};

/* The lock file gets its name once it is locked, so that no sweep finds it free. */
static bool make_locked(struct staging *staging)
{
    if (!g_mkdtemp(staging->folder))
        return false;
    g_autofree char *early = g_build_filename(staging->folder, LOCK_FILE ".new", NULL);
    g_autofree char *path = g_build_filename(staging->folder, LOCK_FILE, NULL);

    staging->lock = open(early, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    return staging->lock >= 0 && flock(staging->lock, LOCK_EX) == 0 && rename(early, path) == 0;
}

struct staging *staging_new(const struct cli *cli, GError **error)
{
    const char *incoming = cli_path(cli, PATH_INCOMING);
    struct staging *staging = g_new(struct staging, 1);

    *staging = (struct staging){g_build_filename(incoming, "XXXXXX", NULL), -1};
    if (g_mkdir_with_parents(incoming, 0755) == 0 && make_locked(staging))
        return staging;
    fail_errno(error, "cannot make a folder in %s", incoming);
    staging_release(staging);
    return NULL;
}

const char *staging_folder(const struct staging *staging)
{
    return staging->folder;
}

void staging_release(struct staging *staging)
{
    if (staging->lock >= 0)
        close(staging->lock);
    g_free(staging->folder);
    g_free(staging);
}

/* The lock file goes last, so that an interrupted removal is taken up again. */
static void remove_folder(const char *folder, const char *lock)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    const char *name;

    for (int64_t files = 0; listing && (name = g_dir_read_name(listing)); files++) {
        g_autofree char *path = g_build_filename(folder, name, NULL);

        if (!g_str_equal(name, LOCK_FILE))
            unlink(path);
        output_progress("temporary files removed", files, 0);
    }
    unlink(lock);
    rmdir(folder);
}

static void sweep_folder(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, LOCK_FILE, NULL);
    g_auto(Descriptor) lock = open(path, O_RDWR | O_CLOEXEC);
    struct stat status;

    if (lock >= 0 ? flock(lock, LOCK_EX | LOCK_NB) == 0
                  : stat(folder, &status) == 0 && status.st_mtime < clock_now() - MAKING_SECONDS)
        remove_folder(folder, path);
}

void staging_sweep(const struct cli *cli)
{
    const char *incoming = cli_path(cli, PATH_INCOMING);
    g_autoptr(GDir) listing = g_dir_open(incoming, 0, NULL);
    const char *name;

    while (listing && (name = g_dir_read_name(listing)))
        sweep_folder(arena_printf(cli->arena, "%s/%s", incoming, name));
}
