#include "tools/staging.h"

#include "base/clock.h"
#include "base/layout.h"
#include "db/submit.h"
#include "model/job.h"
#include "tools/output.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define PATH_INCOMING PATH_DOWNLOAD "/.incoming"
#define LOCK_FILE "lock"
#define NAMES_AT_ONCE 900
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

/* A file with a second link is in the store. Its row must exist before this trace of it goes. */
static bool remove_files(struct db *db, const char *folder, GPtrArray *names, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    LIST(const char *) stored = {0};
    struct stat status;

    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];

        if (job_input_is_name(name) &&
            stat(arena_printf(arena, "%s/%s", folder, name), &status) == 0 && status.st_nlink > 1)
            *LIST_ADD(arena, stored) = name;
    }
    if (!db_inputs_adopt(db, stored.items, stored.count, error))
        return false;
    for (guint i = 0; i < names->len; i++)
        unlink(arena_printf(arena, "%s/%s", folder, (const char *)names->pdata[i]));
    g_ptr_array_set_size(names, 0);
    return true;
}

static bool remove_folder(struct db *db, const char *folder, const char *lock, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    const char *name;

    if (!listing)
        return true; /* another sweep was first */
    while ((name = g_dir_read_name(listing))) {
        if (!g_str_equal(name, LOCK_FILE))
            g_ptr_array_add(names, g_strdup(name));
        if (names->len == NAMES_AT_ONCE && !remove_files(db, folder, names, error))
            return false;
    }
    if (!remove_files(db, folder, names, error))
        return false;
    unlink(lock);
    rmdir(folder);
    return true;
}

static void sweep_folder(struct db *db, const char *folder)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *path = g_build_filename(folder, LOCK_FILE, NULL);
    int lock = open(path, O_RDWR | O_CLOEXEC);
    struct stat status;
    bool abandoned = lock >= 0 ? flock(lock, LOCK_EX | LOCK_NB) == 0
                               : access(folder, W_OK) == 0 && stat(folder, &status) == 0 &&
                                     status.st_mtime < clock_now() - MAKING_SECONDS;

    if (abandoned && !remove_folder(db, folder, path, &error))
        output_warning("%s is left for the next submission to remove: %s", folder, error->message);
    if (lock >= 0)
        close(lock);
}

void staging_sweep(const struct cli *cli)
{
    const char *incoming = cli_path(cli, PATH_INCOMING);
    g_autoptr(GDir) listing = g_dir_open(incoming, 0, NULL);
    const char *name;

    while (listing && (name = g_dir_read_name(listing)))
        sweep_folder(cli->db, arena_printf(cli->arena, "%s/%s", incoming, name));
}
