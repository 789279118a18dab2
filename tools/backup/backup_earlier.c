#include "tools/backup/backup_earlier.h"

#include "base/hash.h"
#include "tools/cli/output.h"

#include <fcntl.h>
#include <sys/stat.h>

/* Of a hash table with linear probing, which is never more than half full. */
struct slot {
    char stamp[STAMP_DIGITS + 1], sha256[65];
};

struct earlier {
    struct arena *arena;
    struct backup backup;
    int index;
    int64_t slots, used_slots;
};

/* Gives the place of the stamp's slot, or else of an empty one. Past its end the file is empty. */
static off_t find_slot(const struct earlier *earlier, const char *stamp, struct slot *slot_r)
{
    for (int64_t number = hash_id(hash_text(HASH_START, stamp));; number++) {
        off_t place = number % earlier->slots * (off_t)sizeof *slot_r;

        if (pread(earlier->index, slot_r, sizeof *slot_r, place) != sizeof *slot_r)
            *slot_r = (struct slot){0};
        if (!*slot_r->stamp || g_str_equal(slot_r->stamp, stamp))
            return place;
    }
}

static bool index_entry(const struct backup_entry *entry, struct arena *arena G_GNUC_UNUSED,
                        void *context, GError **error)
{
    struct earlier *earlier = context;
    struct slot slot;

    if (!*entry->stamp || ++earlier->used_slots > earlier->slots / 2)
        return true;
    off_t place = find_slot(earlier, entry->stamp, &slot);

    g_strlcpy(slot.stamp, entry->stamp, sizeof slot.stamp);
    g_strlcpy(slot.sha256, entry->sha256, sizeof slot.sha256);
    return pwrite(earlier->index, &slot, sizeof slot, place) == sizeof slot ||
           fail_errno(error, "cannot write its index");
}

static bool make_index(struct earlier *earlier, const char *in_dir, GError **error)
{
    char *path = arena_printf(earlier->arena, "%s/index-XXXXXX", in_dir);

    earlier->slots = 2 * CLAMP(earlier->backup.totals.files, 1, G_MAXINT32);
    if ((earlier->index = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600)) < 0)
        return fail_errno(error, "cannot make %s", path);
    unlink(path);
    return backup_each(&earlier->backup, index_entry, earlier, error);
}

/* Another user could have put anything in a backup of theirs. */
static bool is_own_backup(const char *dir)
{
    struct stat status;

    return lstat(dir, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           backup_is_sealed(dir);
}

static const char *latest_beside(struct arena *arena, const struct backup *backup)
{
    g_autofree char *parent = g_path_get_dirname(backup->dir);
    g_autoptr(GDir) names = g_dir_open(parent, 0, NULL);
    struct backup latest = {0}, other;

    for (const char *name; names && (name = g_dir_read_name(names));) {
        g_autofree char *dir = g_build_filename(parent, name, NULL);

        if (is_own_backup(dir) && backup_peek(arena, dir, &other, NULL) &&
            g_str_equal(other.project_dir, backup->project_dir) && other.time > latest.time)
            latest = other;
    }
    return latest.dir;
}

struct earlier *earlier_find(const struct backup *backup)
{
    g_autoptr(Earlier) earlier = g_new(struct earlier, 1);
    g_autoptr(GError) error = NULL;

    *earlier = (struct earlier){.arena = arena_new(), .index = -1};
    const char *dir = latest_beside(earlier->arena, backup);

    if (!dir)
        return NULL;
    if (backup_open(earlier->arena, dir, &earlier->backup, &error) &&
        make_index(earlier, backup->dir, &error))
        return g_steal_pointer(&earlier);
    output_warning("no files are shared with %s: %s", dir, error->message);
    return NULL;
}

void earlier_free(struct earlier *earlier)
{
    if (earlier->index >= 0)
        close(earlier->index);
    arena_free(earlier->arena);
    g_free(earlier);
}

const char *earlier_dir(const struct earlier *earlier)
{
    return earlier->backup.dir;
}

bool earlier_link(const struct earlier *earlier, const struct backup_entry *entry, const char *copy,
                  struct digest *digest_r)
{
    g_autofree char *path = g_build_filename(earlier->backup.dir, entry->path, NULL);
    struct stat status;
    struct slot slot;

    find_slot(earlier, entry->stamp, &slot);
    *digest_r = (struct digest){.bytes = entry->bytes};
    g_strlcpy(digest_r->sha256, slot.sha256, sizeof digest_r->sha256);
    /* A copy has its original's time, so this notices one that was edited in the backup. */
    return *slot.stamp && lstat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_size == entry->bytes && status.st_mtime == entry->modify_time &&
           link(path, copy) == 0;
}
