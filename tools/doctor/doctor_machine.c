/* The checks of `tender doctor` that need the project's folder. */
#include "account/terms.h"
#include "base/clock.h"
#include "base/layout.h"
#include "db/app.h"
#include "proto/settings_file.h"
#include "supervisor/paths.h"
#include "supervisor/probe.h"
#include "tools/cli/session.h"
#include "tools/doctor/doctor.h"

#include <sys/stat.h>
#include <sys/statvfs.h>

#define MOST_CLOCK_STEP_SECONDS 60

static void check_settings(struct exam *exam)
{
    struct cli *cli = exam->cli;
    g_autoptr(GError) error = NULL;
    struct settings edited;

    if (!settings_read(cli->arena, cli_path(cli, PATH_SETTINGS), &edited, &error) ||
        !terms_read(cli->arena, cli->dir, &error))
        doctor_fail(exam, "settings", "Correct the file, and run `tender reload`.", "%s",
                    error->message);
    else if (!g_str_equal(settings_text(cli->arena, &edited),
                          settings_text(cli->arena, exam->settings)))
        doctor_warn(exam, "settings", "Run `tender reload`, which says if they need more.",
                    PATH_SETTINGS " has changes that are not in force");
    else
        doctor_pass(exam, "settings", PATH_SETTINGS " is in force");
}

static bool was_replaced(struct arena *arena, pid_t pid)
{
    g_autofree char *program = g_file_read_link(arena_printf(arena, "/proc/%d/exe", pid), NULL);

    return program && g_str_has_suffix(program, " (deleted)");
}

static void check_parts(struct exam *exam)
{
    struct cli *cli = exam->cli;
    int faults = exam->failures + exam->warnings;

    for (enum part part = 0; part <= PART_SUPERVISOR; part++) {
        const char *name = part_name(part);
        pid_t pid = part_pid(cli->dir, part);

        if (!part_is_wanted(part, exam->settings))
            continue;
        if (!pid || !probe_works(cli->dir, part))
            doctor_fail(exam, "parts",
                        arena_printf(cli->arena, "Run `tender up`, and read log/%s.log.", name),
                        "%s does not %s", name, pid ? "answer" : "run");
        else if (part != PART_MARIADB && part != PART_NGINX && was_replaced(cli->arena, pid))
            doctor_warn(exam, "parts", "Run `tender restart`.",
                        "%s is not the version that is installed", name);
    }
    if (exam->failures + exam->warnings == faults)
        doctor_pass(exam, "parts", "all run and answer");
}

static void check_disk(struct exam *exam)
{
    static const char *const folders[] = {".",          PATH_DATABASE, PATH_UPLOAD,
                                          PATH_RESULTS, PATH_DOWNLOAD, PATH_LOG};
    const char *fullest = ".";
    double least = G_MAXDOUBLE;
    struct statvfs disk;

    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        if (statvfs(cli_path(exam->cli, folders[i]), &disk) == 0 &&
            (double)(disk.f_bavail * disk.f_frsize) < least) {
            least = (double)(disk.f_bavail * disk.f_frsize);
            fullest = folders[i];
        }
    }
    if (least < exam->least_free_bytes)
        doctor_fail(exam, "disk", "Move finished outputs out of results/, or add space.",
                    "only %s is free for %s", text_bytes(least).text, cli_path(exam->cli, fullest));
    else
        doctor_pass(exam, "disk", "%s is free", text_bytes(least).text);
}

static void check_modes(struct exam *exam)
{
    static const struct {
        const char *name;
        mode_t forbidden;
    } secrets[] = {{PATH_SIGN_PRIVATE, 0077}, {PATH_UPLOAD_SECRET, 0027}, {PATH_SETTINGS, 0077},
                   {PATH_KEYS, 0027},         {PATH_RUN, 0007},           {PATH_DATABASE, 0007}};
    int failures = exam->failures;
    struct stat status;

    for (size_t i = 0; i < G_N_ELEMENTS(secrets); i++) {
        const char *path = cli_path(exam->cli, secrets[i].name);

        if (stat(path, &status) == 0 && status.st_mode & secrets[i].forbidden)
            doctor_fail(exam, "modes",
                        arena_printf(exam->cli->arena, "Run: chmod %o %s",
                                     status.st_mode & 07777 & ~secrets[i].forbidden, path),
                        "%s is open to other users", secrets[i].name);
    }
    if (exam->failures == failures)
        doctor_pass(exam, "modes", "keys, settings and the database are private");
}

static void check_clock(struct exam *exam)
{
    struct stat applied;

    if (stat(cli_path(exam->cli, PATH_APPLIED_SETTINGS), &applied) == 0 &&
        applied.st_mtime > clock_now() + MOST_CLOCK_STEP_SECONDS)
        doctor_warn(exam, "clock", "Run `timedatectl set-ntp true`, and then `tender reload`.",
                    "this machine's clock has gone back by %s or more since the last reload",
                    text_seconds((double)(applied.st_mtime - clock_now())).text);
}

static bool can_be_sent(const struct app *app)
{
    LIST_EACH (version, app->current)
        if ((*version)->plan_class && !(*version)->beta)
            return true;
    return false;
}

static bool check_apps(struct exam *exam, GError **error)
{
    int failures = exam->failures;

    LIST_EACH (app, exam->cli->catalog->apps) {
        struct app_jobs jobs = {0};

        if (!can_be_sent(app) && !db_app_jobs(exam->cli->db, app->id, &jobs, error))
            return false;
        if (jobs.open)
            doctor_fail(exam, "jobs",
                        "Add, release or restore one with `tender version`, or define its class "
                        "in " PATH_PLAN_CLASSES ".",
                        "%s has no released version to run its %ld open jobs", app->name,
                        jobs.open);
    }
    if (exam->failures == failures)
        doctor_pass(exam, "jobs", "every app with jobs has a version");
    return true;
}

void doctor_check_machine(struct exam *exam)
{
    g_autoptr(GError) error = NULL;

    check_settings(exam);
    check_parts(exam);
    check_disk(exam);
    check_modes(exam);
    check_clock(exam);
    if (session_open(exam->cli, &error) && check_apps(exam, &error))
        doctor_pass(exam, "database", "it has this version's schema");
    else
        doctor_fail(exam, "database", "Do as that says, or check [database] in " PATH_SETTINGS ".",
                    "%s", error->message);
}
