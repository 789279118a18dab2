/* `tender backup` and `tender backup verify`. */
#include "base/descriptor.h"
#include "base/file_hold.h"
#include "base/folder.h"
#include "base/layout.h"
#include "base/service_user.h"
#include "tools/backup/backup_tables.h"
#include "tools/cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

static gboolean full;

static const char *absolute(const struct cli *cli, const char *path)
{
    return arena_own(cli->arena, g_canonicalize_filename(path, NULL), g_free);
}

/* A folder is free if it is empty, or holds only what a backup that was cut off has left. */
static bool check_free(const struct cli *cli, const char *dir, GError **error)
{
    static const char *const leftovers[] = {
        BACKUP_UNFINISHED, BACKUP_HEADER, BACKUP_LIST, BACKUP_SETTINGS,
        BACKUP_FILES,      BACKUP_TABLES, NULL};
    g_autoptr(GDir) names = g_dir_open(dir, 0, error);
    bool cut_off =
        g_file_test(arena_printf(cli->arena, "%s/" BACKUP_UNFINISHED, dir), G_FILE_TEST_IS_REGULAR);

    for (const char *name; names && (name = g_dir_read_name(names));)
        if (!cut_off || !g_strv_contains(leftovers, name))
            return fail(error, ERROR_INPUT, "%s %s; name a new or empty folder", dir,
                        backup_is_sealed(dir) ? "holds a backup already" : "is not empty");
    return names != NULL;
}

/* Returns a descriptor that keeps other backups out of the folder, or -1. */
static int claim_folder(const struct cli *cli, const char *dir, struct stat *status_r,
                        GError **error)
{
    if (path_lies_in(dir, cli->dir)) {
        fail(error, ERROR_INPUT,
             "%s lies in the project, and would be lost with it; name a folder elsewhere", dir);
        return -1;
    }
    if (!folder_make(dir, 0700, error))
        return -1;
    g_auto(Descriptor) folder = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (folder < 0 || fstat(folder, status_r) != 0)
        fail_errno(error, "cannot read %s", dir);
    else if (flock(folder, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        fail(error, ERROR_INPUT, "another backup is being written to %s", dir);
    else if (check_free(cli, dir, error))
        return g_steal_fd(&folder);
    return -1;
}

/* It will hold the keys. */
static bool prepare_folder(const struct cli *cli, const char *dir, const struct stat *status,
                           GError **error)
{
    if ((status->st_uid != geteuid() && chown(dir, geteuid(), getegid()) != 0) ||
        chmod(dir, 0700) != 0)
        return fail_errno(error, "cannot make %s private", dir);
    folder_empty(dir);
    g_autofree char *other_case = g_ascii_strup(BACKUP_UNFINISHED, -1);

    return g_file_set_contents_full(arena_printf(cli->arena, "%s/" BACKUP_UNFINISHED, dir), "", 0,
                                    G_FILE_SET_CONTENTS_NONE, 0600, error) &&
           (access(arena_printf(cli->arena, "%s/%s", dir, other_case), F_OK) != 0 ||
            fail(error, ERROR_INPUT,
                 "%s ignores letter case, so two jobs' results could get one name; use another "
                 "file system",
                 dir));
}

static bool store_settings(const struct cli *cli, struct file_copier *copier, GError **error)
{
    g_autofree char *text = NULL;

    return g_file_get_contents(cli_path(cli, PATH_APPLIED_SETTINGS), &text, NULL, error) &&
           g_file_set_contents(arena_printf(cli->arena, "%s/" BACKUP_SETTINGS, copier->backup->dir),
                               text, -1, error) &&
           backup_list_written(copier, BACKUP_SETTINGS, error);
}

/* A file is in place before the commit that needs it, and the hold keeps it there. So all that the
 * snapshot needs is found afterwards, however long that takes. */
static bool store_held(const struct cli *cli, struct file_copier *copier, GError **error)
{
    g_auto(Descriptor) hold = file_hold_take(cli->dir, error);

    return hold >= 0 && backup_store_tables(cli, copier, error) &&
           store_settings(cli, copier, error) && backup_copy_held_files(copier, cli->dir, error);
}

static bool store_all(const struct cli *cli, struct file_copier *copier, GError **error)
{
    const char *path = arena_printf(cli->arena, "%s/" BACKUP_LIST, copier->backup->dir);
    g_autoptr(FILE) list = copier->list = fopen(path, "we");

    if (!list)
        return fail_errno(error, "cannot write %s", path);
    return store_held(cli, copier, error) && backup_copy_other_files(copier, cli->dir, error) &&
           ((fflush(list) == 0 && !ferror(list)) || fail_errno(error, "cannot write %s", path)) &&
           backup_seal(copier->backup, error);
}

static json_t *backup_json(const struct backup *backup)
{
    const struct backup_totals *totals = &backup->totals;

    return json_pack("{so so sI sI sI sI sI}", "dir", cell_from_text(backup->dir), "url",
                     cell_from_text(backup->url), "time", (json_int_t)backup->time, "tables",
                     (json_int_t)totals->tables, "rows", (json_int_t)totals->rows, "files",
                     (json_int_t)totals->files, "bytes", (json_int_t)totals->bytes);
}

static void report(const struct cli *cli, const struct backup *backup,
                   const struct earlier *earlier)
{
    const struct backup_totals *totals = &backup->totals;
    json_t *value = backup_json(backup);

    json_object_set_new(value, "linked_files", json_integer(totals->linked_files));
    output_line(cli, value, "Backed up %ld rows and %ld files, %s in all, to %s.%s", totals->rows,
                totals->files, text_bytes((double)totals->bytes).text, backup->dir,
                earlier ? arena_printf(cli->arena, " %ld unchanged files are shared with %s.",
                                       totals->linked_files, earlier_dir(earlier))
                        : "");
}

static bool run_backup(struct cli *cli, GError **error)
{
    struct backup backup = {.dir = absolute(cli, cli->args[0]),
                            .project_dir = cli->dir,
                            .url = cli->catalog->settings.project.url};
    struct service_user user = {.uid = (uid_t)-1, .gid = (gid_t)-1};

    service_user_find(&user);
    umask(077);
    struct file_copier copier = {
        .backup = &backup, .service_uid = user.uid, .service_gid = user.gid};
    bool existed = g_file_test(backup.dir, G_FILE_TEST_EXISTS);
    g_auto(Descriptor) claim = claim_folder(cli, backup.dir, &copier.backup_folder, error);

    if (claim >= 0 && prepare_folder(cli, backup.dir, &copier.backup_folder, error)) {
        g_autoptr(Earlier) earlier = full ? NULL : earlier_find(&backup);

        copier.earlier = earlier;
        if (store_all(cli, &copier, error)) {
            report(cli, &backup, earlier);
            return true;
        }
        folder_empty(backup.dir);
    }
    if (!existed)
        rmdir(backup.dir);
    return false;
}

static const GOptionEntry options[] = {
    {"full", 0, 0, G_OPTION_ARG_NONE, &full, "Share no file with an earlier backup", NULL},
    {0},
};

COMMAND(backup, .name = "backup", .arguments = "DEST", .min_args = 1, .max_args = 1,
        .summary = "Copy the database, keys, settings and files, while the project runs",
        .details =
            "DEST is a new or empty folder outside the project, and only its owner can read it.\n"
            "Files that have not changed since the latest backup beside DEST become hard links\n"
            "to it. Each backup is whole by itself, so any of them may be deleted.",
        .examples = "tender -C myproject backup /backups/monday\n"
                    "tender -C myproject backup /backups/january --full",
        .options = options, .needs_db = true, .run = run_backup);

static bool check_entry(const struct backup_entry *entry, struct arena *arena G_GNUC_UNUSED,
                        void *backup, GError **error)
{
    return entry->kind != ENTRY_FILE || backup_check_file(backup, entry, NULL, error);
}

static bool run_verify(struct cli *cli, GError **error)
{
    struct backup backup;

    if (!backup_open(cli->arena, absolute(cli, cli->args[0]), &backup, error) ||
        !backup_each(&backup, check_entry, &backup, error))
        return false;
    output_line(cli, backup_json(&backup),
                "The backup of %s is whole: %ld files match their "
                "checksums.",
                backup.url, backup.totals.files);
    return true;
}

COMMAND(backup_verify, .name = "backup verify", .arguments = "SRC", .min_args = 1, .max_args = 1,
        .summary = "Check every file of a backup against its checksum",
        .details = "It needs no project, and changes nothing.",
        .examples = "tender backup verify /backups/monday", .run = run_verify);
