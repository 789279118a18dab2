/* `tender import-boinc`: the order of its steps, and making them all or nothing. */
#include "tools/import/import.h"

#include "base/clock.h"
#include "base/folder.h"
#include "base/layout.h"
#include "db/generation.h"
#include "db/import.h"
#include "proto/settings_file.h"
#include "supervisor/ownership.h"
#include "tools/cli/output.h"
#include "tools/import/import_files.h"
#include "tools/import/import_settings.h"
#include "tools/project/init.h"
#include "tools/project/new_project.h"
#include "tools/project/unit.h"

#include <unistd.h>

#define PATH_REPORT "import-report.json"

static struct {
    gboolean dry_run, skip_unconvertible;
    char *plan_classes, **source, **assignments;
} given;

static bool check_stopped(const struct import *import, GError **error)
{
    static const char *const triggers[] = {"stop_sched", "stop_upload", "stop_web"};
    int64_t sessions;

    for (size_t i = 0; i < G_N_ELEMENTS(triggers); i++)
        if (!old_folder_has(&import->folder, triggers[i]))
            return fail(error, ERROR_INPUT,
                        "the old project may still be running, as it has no file %s. In %s, run "
                        "`bin/stop` and `touch stop_upload stop_web`; or use --dry-run",
                        triggers[i], import->folder.dir);
    return old_db_other_sessions(import->old, &sessions, error) &&
           (sessions == 0 ||
            fail(error, ERROR_INPUT,
                 "the old project is still running: its database has %ld other connections. Stop "
                 "its web server, daemons and cron jobs, and close any SQL shell; or use --dry-run",
                 sessions));
}

static bool open_source(struct import *import, GError **error)
{
    struct arena *arena = import->cli->arena;
    const char *dir = arena_own(arena, g_canonicalize_filename(import->cli->args[0], NULL), g_free);
    struct settings settings;

    if (!old_folder_open(arena, dir, &import->folder, error) ||
        !import_settings_of_source(arena, &import->folder, given.source, &settings, error))
        return false;
    if (!(import->old = old_db_open(arena, &settings, error))) {
        g_prefix_error(error, "the old database %s (see --from): ", settings.database.name);
        return false;
    }
    return import->dry_run || check_stopped(import, error);
}

static bool choose_settings(const struct import *import, struct settings *settings_r,
                            GError **error)
{
    struct arena *arena = import->cli->arena;

    if (!import_settings(arena, &import->folder, import->report, settings_r, error) ||
        !new_project_assign(arena, (const char *const *)given.assignments, settings_r, error))
        return false;
    if (import->dry_run)
        settings_r->database.socket = settings_r->database.host = "";
    import_note_urls(arena, settings_r, import->report);
    return settings_check(settings_r, error);
}

/* A dry run makes the project all the same, in a folder that it then removes. */
static bool claim_folder(const struct import *import, GError **error)
{
    struct cli *cli = import->cli;
    char *dir = import->dry_run ? g_dir_make_tmp("tender-import-XXXXXX", error)
                                : g_canonicalize_filename(cli->args[1], cli->dir);

    if (!dir)
        return false;
    cli->dir = arena_own(cli->arena, dir, g_free);
    if (path_lies_in(dir, import->folder.dir))
        return fail(error, ERROR_INPUT, "%s lies in the old project; name another folder", dir);
    return new_project_claim(cli, error);
}

static bool check_empty(struct db *db, GError **error)
{
    bool found;

    return db_import_finds_data(db, &found, error) &&
           (!found ||
            fail(error, ERROR_INPUT, "the new database holds a project; give an empty one"));
}

static bool note_tables(const struct import *import, GError **error)
{
    static const char *const read[] = {"platform", "app",          "app_version", "user",
                                       "host",     "workunit",     "result",      "batch",
                                       "consent",  "consent_type", NULL};
    OldSizes sizes;

    if (!old_db_sizes(import->old, import->cli->arena, &sizes, error))
        return false;
    LIST_EACH (size, sizes) {
        g_autofree char *what = g_strdup_printf("rows of the table %s", size->table);

        if (!g_strv_contains(read, size->table))
            report_count(import->report, NOTE_LEFT, what, size->rows);
        else if (g_str_equal(size->table, "user"))
            report_rest(import->report, "deleted accounts", size->rows, "accounts");
        else if (g_str_equal(size->table, "host"))
            report_rest(import->report, "hosts that were merged or deleted", size->rows, "hosts");
        else if (g_str_equal(size->table, "workunit"))
            report_rest(import->report, "workunits that have ended, with their results and files",
                        size->rows, "workunits");
    }
    return true;
}

/* An upload/ that is root's is given to the services with all that it holds. */
static bool hand_over_files(const struct cli *cli, GError **error)
{
    return (chown(cli_path(cli, PATH_UPLOAD), geteuid(), (gid_t)-1) == 0 ||
            fail_errno(error, "cannot change the owner of " PATH_UPLOAD)) &&
           ownership_divide(cli->dir, error);
}

static bool finish(const struct import *import, GError **error)
{
    const struct cli *cli = import->cli;
    g_autofree char *report = json_dumps(import->report, JSON_INDENT(2));

    db_catalog_changed(cli->db);
    return g_file_set_contents_full(cli_path(cli, PATH_REPORT), report, -1,
                                    G_FILE_SET_CONTENTS_NONE, 0600, error) &&
           hand_over_files(cli, error) && folder_sync_file_system(cli->dir, error) &&
           db_commit(cli->db, error) && new_project_finish(cli, error);
}

static bool fill(struct import *import, const struct settings *settings, GError **error)
{
    struct cli *cli = import->cli;

    if (!init_project(cli, settings, PATH_WAITING_SETTINGS, error) ||
        !check_empty(cli->db, error) || !import_project_files(import, given.plan_classes, error))
        return false;
    db_begin(cli->db);
    return import_apps(import, error) && import_versions(import, error) &&
           import_accounts(import, error) && import_hosts(import, error) &&
           import_jobs(import, error) && note_tables(import, error);
}

static bool carry_out(struct import *import, GError **error)
{
    struct cli *cli = import->cli;
    struct settings settings;

    if (!open_source(import, error) || !choose_settings(import, &settings, error) ||
        !claim_folder(import, error))
        return false;
    bool filled = fill(import, &settings, error);
    bool refused = filled && report_has(import->report, NOTE_LOST) && !given.skip_unconvertible;
    bool made = filled && !refused && !import->dry_run && finish(import, error);

    if (!made)
        new_project_abandon(cli);
    if (import->dry_run)
        rmdir(cli->dir);
    if (!made && !refused && !(filled && import->dry_run))
        return false;
    json_object_set_new(import->report, "dir", made ? cell_from_text(cli->dir) : json_null());
    output_with(cli, json_incref(import->report), report_show);
    if (!cli->json && made)
        output_text("Made a project in %s. Start it with: %s", cli->dir,
                    unit_start_command(cli, cli->dir));
    return !refused || fail(error, ERROR_INPUT,
                            "nothing was made, as some things cannot be converted. Mend them, or "
                            "leave them behind with --skip-unconvertible");
}

static bool import_boinc(struct cli *cli, GError **error)
{
    g_autoptr(GHashTable) apps = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) versions = g_hash_table_new(NULL, NULL);
    json_auto_t *report = report_new();

    if (!given.dry_run && cli->arg_count < 2)
        return fail(error, ERROR_INPUT, "name the folder of the new project too, or use --dry-run");
    return carry_out(&(struct import){.cli = cli,
                                      .report = report,
                                      .dry_run = given.dry_run,
                                      .now = clock_now(),
                                      .apps = apps,
                                      .versions = versions},
                     error);
}

static const GOptionEntry options[] = {
    {"dry-run", 0, 0, G_OPTION_ARG_NONE, &given.dry_run,
     "only report; the old project may be running", NULL},
    {"skip-unconvertible", 0, 0, G_OPTION_ARG_NONE, &given.skip_unconvertible,
     "go on without what cannot be converted", NULL},
    {"from", 0, 0, G_OPTION_ARG_STRING_ARRAY, &given.source,
     "a [database] setting for the old database, in place of config.xml's (repeats)", "KEY=VALUE"},
    {"plan-classes", 0, 0, G_OPTION_ARG_FILENAME, &given.plan_classes,
     "in place of the old plan_class_spec.xml", "FILE"},
    {"set", 0, 0, G_OPTION_ARG_STRING_ARRAY, &given.assignments,
     "a setting of the new project (repeats)", "SECTION.KEY=VALUE"},
    {0},
};

COMMAND(import_boinc, .name = "import-boinc", .arguments = "OLD [DIR]", .min_args = 1,
        .max_args = 2, .summary = "Make a project from one that runs on upstream's server",
        .details = "OLD is the folder with config.xml. Neither it nor its database is changed. DIR "
                   "must be new or\nempty, and stays so unless all goes well. Attached clients "
                   "carry on with their tasks.",
        .examples = "tender import-boinc ~boincadm/projects/fold --dry-run\n"
                    "tender import-boinc ~boincadm/projects/fold /srv/fold\n"
                    "tender import-boinc old /srv/fold --from host=db1 --set web.listen=8080",
        .options = options, .run = import_boinc);
