/* Root reads folders that the services write. So it goes by descriptors and follows no link there:
 * a service cannot lead it to a file that it could not read itself. */
#include "tools/backup/backup_files.h"

#include "base/clock.h"
#include "base/descriptor.h"
#include "base/folder.h"
#include "base/layout.h"
#include "model/batch.h"
#include "supervisor/paths.h"
#include "tools/cli/output.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>

#define RESULT_FOLDER_ATTEMPTS 3
/* A file that changed this recently could change again and keep its times. */
#define SETTLED_SECONDS 2

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

static const char *const held[] = {PATH_UPLOAD, PATH_DOWNLOAD, NULL};
static const char *const left_out[] = {PATH_DATABASE,   PATH_RUN,     PATH_LOG,
                                       PATH_STATISTICS, "lost+found", NULL};
/* Those in which a name with a leading dot is work in progress. */
static const char *const working[] = {PATH_UPLOAD, PATH_DOWNLOAD, PATH_RESULTS, NULL};
/* The admin may have put these on another disk, with a link in their place. */
static const char *const followed[] = {PATH_UPLOAD, PATH_DOWNLOAD, PATH_RESULTS,      PATH_ARCHIVE,
                                       PATH_HTML,   PATH_KEYS,     PATH_PLAN_CLASSES, PATH_SETTINGS,
                                       PATH_TERMS,  NULL};

/* One thing in the project's folder. */
struct item {
    int parent;
    const char *name, *path; /* the second from the project's folder, which is "" */
    const char *copy;
    struct stat status;
    struct backup_entry entry;
};

static bool copy_named(struct file_copier *copier, int parent, const char *parent_path,
                       const char *name, GError **error);

static bool is_wanted(const char *parent_path, const char *name)
{
    if (g_str_equal(name, ".") || g_str_equal(name, ".."))
        return false;
    if (!*parent_path)
        return !g_strv_contains(held, name) && !g_strv_contains(left_out, name);
    if (g_strv_contains(working, parent_path))
        return *name != '.' && !g_str_equal(name, "lost+found");
    return !g_str_has_prefix(parent_path, PATH_UPLOAD "/") || !g_str_has_suffix(name, ".part");
}

static void describe(const struct file_copier *copier, struct arena *arena, struct item *item)
{
    item->entry = (struct backup_entry){
        .path = arena_printf(arena, BACKUP_FILES "%s%s", *item->path ? "/" : "", item->path),
        .mode = item->status.st_mode & 0777,
        .service_owns = item->status.st_uid == copier->service_uid,
        .service_group = item->status.st_gid == copier->service_gid,
        .modify_time = item->status.st_mtime,
    };
    item->copy = arena_printf(arena, "%s/%s", copier->backup->dir, item->entry.path);
}

/* Nobody can set a file's ctime, and any write moves it. */
static const char *stamp_of(struct arena *arena, const struct item *item)
{
    const struct stat *status = &item->status;
    const char *facts = arena_printf(arena, "%lu %ld %ld %ld %s", status->st_ino, status->st_size,
                                     status->st_ctim.tv_sec, status->st_ctim.tv_nsec, item->path);
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, facts, -1);

    return arena_copy(arena, sum,
                      clock_now() - status->st_ctime < SETTLED_SECONDS ? 0 : STAMP_DIGITS);
}

bool backup_finish_copy(const char *copy, unsigned mode, const struct backup_entry *entry,
                        GError **error)
{
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = entry->modify_time}};

    return (chmod(copy, mode) == 0 && utimensat(AT_FDCWD, copy, times, 0) == 0) ||
           fail_errno(error, "cannot write %s", copy);
}

static bool copy_file(struct file_copier *copier, struct arena *arena, struct item *item, int file,
                      GError **error)
{
    struct backup_totals *totals = &copier->backup->totals;
    struct backup_entry *entry = &item->entry;
    struct digest digest;

    entry->kind = ENTRY_FILE;
    entry->bytes = item->status.st_size;
    entry->stamp = stamp_of(arena, item);
    if (copier->earlier && earlier_link(copier->earlier, entry, item->copy, &digest)) {
        totals->linked_files++;
    } else if (!filing_sha256(arena_printf(arena, DESCRIPTOR_PATH, file), item->copy, &digest,
                              error) ||
               !backup_finish_copy(item->copy, 0600, entry, error)) {
        g_prefix_error(error, "%s: ", item->path);
        return false;
    }
    entry->sha256 = arena_text(arena, digest.sha256);
    totals->bytes += entry->bytes = digest.bytes;
    backup_list_add(copier->list, entry);
    output_progress("files stored", ++totals->files, 0);
    return true;
}

static bool list_link(struct file_copier *copier, struct arena *arena, struct item *item,
                      GError **error)
{
    char target[PATH_MAX];
    ssize_t length = readlinkat(item->parent, item->name, target, sizeof target);

    if (length < 0)
        return errno == ENOENT || fail_errno(error, "cannot read the link %s", item->path);
    item->entry.kind = ENTRY_LINK;
    item->entry.target = arena_copy(arena, target, (size_t)length);
    backup_list_add(copier->list, &item->entry);
    return g_file_set_contents_full(item->copy, "", 0, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

static bool start_folder(struct file_copier *copier, struct item *item, GError **error)
{
    if (item->status.st_dev == copier->backup_folder.st_dev &&
        item->status.st_ino == copier->backup_folder.st_ino)
        return fail(error, ERROR_INPUT,
                    "the backup would lie in the project's own %s; name a "
                    "folder elsewhere",
                    item->path);
    item->entry.kind = ENTRY_FOLDER;
    backup_list_add(copier->list, &item->entry);
    return mkdir(item->copy, 0700) == 0 || fail_errno(error, "cannot make %s", item->copy);
}

static bool copy_contents(struct file_copier *copier, int folder, const char *path, GError **error)
{
    g_autoptr(DIR) names = fdopendir(openat(folder, ".", O_RDONLY | O_CLOEXEC));

    for (const struct dirent *each; names && (errno = 0, each = readdir(names));)
        if (is_wanted(path, each->d_name) && !copy_named(copier, folder, path, each->d_name, error))
            return false;
    return errno == 0 || errno == ENOENT || fail_errno(error, "cannot list %s/", path);
}

/* Sets *changed_r if it is a folder that gained or lost something meanwhile. */
static bool copy_item(struct file_copier *copier, struct arena *arena, struct item *item,
                      bool *changed_r, GError **error)
{
    int no_follow = g_strv_contains(followed, item->path) ? 0 : O_NOFOLLOW;
    g_auto(Descriptor) file = openat(item->parent, item->name, O_PATH | O_CLOEXEC | no_follow);
    struct stat after;

    *changed_r = false;
    if (file < 0 || fstat(file, &item->status) != 0)
        return (errno == ENOENT && no_follow) || fail_errno(error, "cannot read %s", item->path);
    describe(copier, arena, item);
    /* A name that is made anew during a listing can come twice. */
    if (access(item->copy, F_OK) == 0)
        return true;
    if (S_ISREG(item->status.st_mode))
        return copy_file(copier, arena, item, file, error);
    if (S_ISLNK(item->status.st_mode))
        return list_link(copier, arena, item, error);
    if (!S_ISDIR(item->status.st_mode))
        return true;
    if (!start_folder(copier, item, error) || !copy_contents(copier, file, item->path, error))
        return false;
    *changed_r = fstat(file, &after) != 0 || after.st_nlink == 0 ||
                 memcmp(&after.st_mtim, &item->status.st_mtim, sizeof after.st_mtim) != 0;
    return true;
}

/* An admin or assimilator may be deleting a job's folder, and a part of it is worse than none. */
static bool copy_result(struct file_copier *copier, struct arena *arena, struct item *item,
                        GError **error)
{
    struct backup_totals totals = copier->backup->totals;
    off_t listed = ftello(copier->list);
    bool changed;

    for (int attempt = 1; copy_item(copier, arena, item, &changed, error); attempt++) {
        if (!changed || attempt == RESULT_FOLDER_ATTEMPTS)
            return true;
        copier->backup->totals = totals;
        folder_empty(item->copy);
        if (rmdir(item->copy) != 0 || fseeko(copier->list, listed, SEEK_SET) != 0 ||
            ftruncate(fileno(copier->list), listed) != 0)
            return fail_errno(error, "cannot copy %s again", item->path);
    }
    return false;
}

static bool copy_named(struct file_copier *copier, int parent, const char *parent_path,
                       const char *name, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    struct item item = {
        .parent = parent,
        .name = name,
        .path = *parent_path ? arena_printf(arena, "%s/%s", parent_path, name) : name,
    };
    bool changed;

    return g_str_equal(parent_path, PATH_RESULTS)
               ? copy_result(copier, arena, &item, error)
               : copy_item(copier, arena, &item, &changed, error);
}

bool backup_copy_held_files(struct file_copier *copier, const char *project_dir, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_auto(Descriptor) project = open(project_dir, O_PATH | O_CLOEXEC);
    struct item top = {.path = ""};

    if (fstat(project, &top.status) != 0)
        return fail_errno(error, "cannot read %s", project_dir);
    describe(copier, arena, &top);
    bool copied = start_folder(copier, &top, error);

    for (const char *const *name = held; copied && *name; name++)
        copied = copy_named(copier, project, "", *name, error);
    return copied;
}

bool backup_copy_other_files(struct file_copier *copier, const char *project_dir, GError **error)
{
    g_auto(Descriptor) project = open(project_dir, O_PATH | O_CLOEXEC);

    return copy_contents(copier, project, "", error);
}
