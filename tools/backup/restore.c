/* `tender restore`. tender.conf gets its name last, so a restore that is cut off cannot be started.
 */
#include "base/clock.h"
#include "base/descriptor.h"
#include "base/folder.h"
#include "base/layout.h"
#include "base/service_user.h"
#include "db/migrate.h"
#include "db/restoration.h"
#include "proto/settings_file.h"
#include "supervisor/config.h"
#include "supervisor/control.h"
#include "supervisor/ownership.h"
#include "tools/backup/backup_tables.h"
#include "tools/backup/restore_settings.h"
#include "tools/cli/output.h"
#include "tools/cli/session.h"
#include "tools/project/apply.h"
#include "tools/project/new_project.h"
#include "tools/project/unit.h"

#include <stdlib.h>

/* The least leaves room for all that the original can have gained since the backup. The random part
 * keeps two restores of one backup apart. */
#define MIN_ID_GAP 1000000
#define RANDOM_ID_GAP 16000000

static char *url, **assignments;

struct restore {
    struct cli *cli;
    struct backup backup;
    struct settings settings;
    bool settings_changed; /* from the backup's tender.conf */
    bool by_root;
    struct service_user user;
    unsigned folder_mode;
};

static bool check_schema(const struct backup *backup, GError **error)
{
    return backup->schema <= db_migration_latest() ||
           fail(error, ERROR_INPUT,
                "the backup %s has migration %d, from a newer Tender than this one; install that",
                backup->dir, backup->schema);
}

static bool choose_settings(struct restore *restore, GError **error)
{
    struct restore_place place = {restore->cli->dir, url, (const char *const *)assignments};

    return restore_settings(restore->cli->arena, &restore->backup, place, &restore->settings,
                            &restore->settings_changed, error);
}

/* What was lent to the services' group is not given to another. */
static unsigned mode_of(const struct restore *restore, const struct backup_entry *entry)
{
    unsigned mode = entry->mode | (entry->kind == ENTRY_FOLDER ? 0700 : 0);

    return entry->service_group && !restore->by_root ? mode & ~((~mode & 07) << 3) : mode;
}

static bool make_entry(struct restore *restore, struct arena *arena,
                       const struct backup_entry *entry, const char *path, GError **error)
{
    struct stat status;

    if (lstat(path, &status) == 0)
        return fail(error, ERROR_INPUT, "the backup is damaged: it lists %s twice", entry->path);
    if (entry->kind == ENTRY_LINK) {
        const char *target =
            restore_moved_path(arena, &restore->backup, restore->cli->dir, entry->target);

        return symlink(target, path) == 0 || fail_errno(error, "cannot make %s", path);
    }
    return (entry->kind == ENTRY_FOLDER
                ? folder_make_public(path, error)
                : backup_check_file(&restore->backup, entry, path, error)) &&
           backup_finish_copy(path, mode_of(restore, entry), entry, error);
}

static bool restore_entry(const struct backup_entry *entry, struct arena *arena, void *context,
                          GError **error)
{
    struct restore *restore = context;

    if (g_str_equal(entry->path, BACKUP_FILES))
        restore->folder_mode = mode_of(restore, entry);
    if (!g_str_has_prefix(entry->path, BACKUP_FILES "/"))
        return entry->kind != ENTRY_FILE || backup_check_file(&restore->backup, entry, NULL, error);
    const char *name = entry->path + strlen(BACKUP_FILES "/");
    const char *path =
        arena_printf(arena, "%s/%s", restore->cli->dir,
                     g_str_equal(name, PATH_SETTINGS) ? PATH_WAITING_SETTINGS : name);

    return make_entry(restore, arena, entry, path, error) &&
           (!restore->by_root ||
            lchown(path, entry->service_owns ? restore->user.uid : 0,
                   entry->service_group ? restore->user.gid : 0) == 0 ||
            fail_errno(error, "cannot set the owner of %s", path));
}

/* Nobody else can enter the folder until all in it has its owner and mode. */
static bool restore_files(struct restore *restore, GError **error)
{
    const char *dir = restore->cli->dir;

    if (geteuid() == 0 && !ownership_make_user(error))
        return false;
    restore->by_root = service_user_find(&restore->user);
    if ((restore->by_root && chown(dir, 0, 0) != 0) || chmod(dir, 0700) != 0)
        return fail_errno(error, "cannot make %s private", dir);
    return backup_each(&restore->backup, restore_entry, restore, error) &&
           (chmod(dir, restore->folder_mode) == 0 || fail_errno(error, "cannot change %s", dir));
}

static bool start_database(struct cli *cli, const struct settings *settings, GError **error)
{
    if (!new_project_make_database(cli, settings, error) ||
        !cli_make_folder(cli, PATH_LOG, 0750, error) || !ownership_divide(cli->dir, error) ||
        !session_arrive(cli, error))
        return false;
    g_auto(Descriptor) lock = control_lock(cli->dir, error);

    session_connect(cli, settings);
    return lock >= 0 && config_write(cli->dir, settings, error) &&
           control_supervise(cli->dir, settings, error);
}

static bool restore_database(const struct restore *restore, GError **error)
{
    struct restoration restoration;

    if (!start_database(restore->cli, &restore->settings, error) ||
        !backup_load_tables(restore->cli, &restore->settings, &restore->backup, error))
        return false;
    restoration.time = MAX(clock_now(), restore->backup.time);
    snprintf(restoration.tag, sizeof restoration.tag, "-%08x", arc4random());
    return db_restoration_record(restore->cli->db, &restoration,
                                 MIN_ID_GAP + arc4random_uniform(RANDOM_ID_GAP), error);
}

static bool place_settings(const struct restore *restore, GError **error)
{
    const struct cli *cli = restore->cli;
    const char *waiting = cli_path(cli, PATH_WAITING_SETTINGS);

    return (!restore->settings_changed ||
            g_file_set_contents_full(waiting, settings_text(cli->arena, &restore->settings), -1,
                                     G_FILE_SET_CONTENTS_CONSISTENT, 0600, error)) &&
           folder_sync_file_system(cli->dir, error) && new_project_finish(cli, error);
}

static void report(const struct restore *restore)
{
    const struct cli *cli = restore->cli;
    const struct backup *backup = &restore->backup;
    const char *new_url = restore->settings.project.url;
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(backup->time);
    g_autofree char *when = time ? g_date_time_format(time, " as of %F %T UTC") : NULL;

    if (!g_str_equal(new_url, backup->url))
        output_warning("clients that are attached will go on calling %s; pass their requests on "
                       "to %s",
                       backup->url, new_url);
    output_line(cli,
                json_pack("{so ss sI}", "dir", cell_from_text(cli->dir), "url", new_url, "time",
                          (json_int_t)backup->time),
                "Restored the project%s. Once the original is down, start it with: %s",
                when ? when : "", unit_start_command(cli, cli->dir));
}

static bool run_restore(struct cli *cli, GError **error)
{
    g_autofree char *source = g_canonicalize_filename(cli->args[0], NULL);
    struct restore restore = {.cli = cli, .folder_mode = 0700};

    cli->dir = arena_own(cli->arena, g_canonicalize_filename(cli->args[1], cli->dir), g_free);
    if (path_lies_in(cli->dir, source))
        return fail(error, ERROR_INPUT,
                    "%s lies in the backup, and would be deleted with it; name a folder elsewhere",
                    cli->dir);
    if (!backup_open(cli->arena, source, &restore.backup, error) ||
        !check_schema(&restore.backup, error) || !choose_settings(&restore, error) ||
        !new_project_claim(cli, error))
        return false;
    if (!restore_files(&restore, error) || !restore_database(&restore, error) ||
        !place_settings(&restore, error)) {
        new_project_abandon(cli);
        return false;
    }
    if (!apply_project(cli, false, error)) {
        g_prefix_error(error, "the project is restored, but mend this before `tender up`: ");
        return false;
    }
    report(&restore);
    return true;
}

static const GOptionEntry options[] = {
    {"url", 0, 0, G_OPTION_ARG_STRING, &url, "Another address than the original's", "URL"},
    {"set", 0, 0, G_OPTION_ARG_STRING_ARRAY, &assignments, "Change a setting; may be repeated",
     "SECTION.KEY=VALUE"},
    {0},
};

COMMAND(restore, .name = "restore", .arguments = "SRC DIR", .min_args = 2, .max_args = 2,
        .summary = "Make a project from a backup",
        .details =
            "DIR must be new or empty, and so must an external database. Every file is checked.\n"
            "The project is left down. Once it is up at the old URL, clients carry on.",
        .examples =
            "tender restore /backups/monday /srv/folding\n"
            "tender restore /backups/monday drill --url http://127.0.0.1:8081/\n"
            "tender restore /backups/monday /srv/folding --set database.host=db.example.org",
        .options = options, .run = run_restore);
