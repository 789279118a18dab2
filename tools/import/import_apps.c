/* Imports apps: their rules from their workunits, and their validators from config.xml. */
#include "db/app.h"
#include "db/import.h"
#include "tools/files/admin_file.h"
#include "tools/import/import_files.h"
#include "tools/import/import_templates.h"

#include <sys/stat.h>

#define OLD_HR_COARSE 2

/* It gives no verdict, so results wait, and `tender status` shows what it says. */
#define WAITING_VALIDATOR "no_validator"
#define WAITING_SCRIPT                                                                             \
    "#!/bin/sh\n"                                                                                  \
    "echo 'results wait for a validator: use tender app set APP --validator HOW'\n"                \
    "exit 1\n"

static int larger(int64_t theirs, int ours, int most)
{
    return (int)CLAMP(theirs, ours, most);
}

/* Where workunits differ, the strictest quorum and the widest limits hold for all. */
static void take_limits(struct app *app, const struct old_app *old, const struct old_workunit *most)
{
    const struct input_template *input = &app->input;
    int64_t quorum = most->min_quorum ? most->min_quorum : input->quorum;
    double delay_seconds = most->delay_bound > 0 ? (double)most->delay_bound : input->delay_seconds;

    app->quorum = larger(MAX(quorum, old->target_nresults), 1, APP_MAX_QUORUM);
    app->max_errors =
        larger(MAX(most->max_error_results, input->max_errors), app->max_errors, APP_MAX_RESULTS);
    app->max_total = larger(MAX(most->max_total_results, input->max_total),
                            app->max_total + app->quorum - 1, APP_MAX_RESULTS);
    app->max_successes = larger(MAX(most->max_success_results, input->max_successes),
                                app->max_successes + app->quorum - 1, APP_MAX_RESULTS);
    if (delay_seconds >= 1)
        app->delay_seconds = MIN(delay_seconds, APP_MAX_DEADLINE_SECONDS);
}

/* Upstream trusts a host only with workunits that were made with a quorum of 1. */
static bool take_adaptive(struct import *import, struct app *app, const struct old_app *old,
                          GError **error)
{
    bool fixed = false;

    if (old->target_nresults > 1 && !old_db_has_fixed_quorum(import->old, old->id, &fixed, error))
        return false;
    app->adaptive = old->target_nresults > 1 && !fixed;
    if (fixed)
        report_name(import->report, NOTE_CHANGED,
                    "apps that are not adaptive, as some of their workunits need a quorum", "%s",
                    app->name);
    return true;
}

static void take_scheduling(struct import *import, struct app *app, const struct old_app *old)
{
    const struct element *config = import->folder.config;
    int64_t redundancy = old->homogeneous_redundancy;

    if (!redundancy)
        redundancy = g_ascii_strtoll(old_child_text(config, "homogeneous_redundancy"), NULL, 10);
    if (old->homogeneous_app_version)
        app->homogeneity = HOMOGENEITY_VERSION;
    else if (redundancy)
        app->homogeneity = redundancy == OLD_HR_COARSE ? HOMOGENEITY_OS : HOMOGENEITY_CPU;
    if (redundancy)
        report_name(import->report, NOTE_CHANGED, "apps whose classes of like hosts are Tender's",
                    "%s: --homogeneity %s", app->name, app_homogeneity_name(app));
    if (old->locality_scheduling || old->n_size_classes > 1)
        report_name(import->report, NOTE_CHANGED,
                    "apps without locality scheduling or size classes", "%s", app->name);
    app->non_cpu_intensive = old->non_cpu_intensive || old_child_flag(config, "non_cpu_intensive");
}

static void note_large_outputs(struct import *import, const struct app *app)
{
    LIST_EACH (slot, app->output.slots)
        if (slot->max_bytes > import->cli->catalog->settings.upload.max_bytes)
            report_name(import->report, NOTE_CHANGED,
                        "outputs that are now refused above upload.max_size", "%s: %s", app->name,
                        slot->open_name);
}

static bool is_for_app(char **words, const char *app)
{
    for (; *words; words++)
        if (g_regex_match_simple("^--?app$", *words, G_REGEX_RAW, 0) && !g_strcmp0(words[1], app))
            return true;
    return false;
}

/* Upstream's skips gzip headers by an option, and Tender's by the template. */
static bool compares_as_ours(char **words, const struct app *app)
{
    bool is_gzip = g_strv_contains((const char *const *)words, "--is_gzip");

    LIST_EACH (slot, app->output.slots)
        if (is_gzip && !slot->gzip && !slot->no_validate)
            return false;
    return true;
}

static bool wait_for_validator(struct import *import, struct app *app, bool retired, GError **error)
{
    const char *path = cli_path(import->cli, WAITING_VALIDATOR);

    app->validator = VALIDATOR_PROGRAM;
    app->validator_program = "./" WAITING_VALIDATOR;
    if (!retired)
        report_name(import->report, NOTE_TO_DO,
                    "give these apps a validator; until then their results are kept, and wait",
                    "tender app set %s --validator present|bitwise|PROGRAM", app->name);
    return g_file_set_contents(path, WAITING_SCRIPT, -1, error) &&
           (chmod(path, 0755) == 0 || fail_errno(error, "cannot write %s", path));
}

/* Any daemon of the app that is not known to be something else may be its validator. */
static bool take_daemons(struct import *import, struct app *app, bool retired, GError **error)
{
    OldCommands daemons = old_folder_commands(import->cli->arena, &import->folder, "daemons");
    bool trivial = false, bitwise = false, unknown = false, assimilator = false;

    LIST_EACH (daemon, daemons) {
        char **words = *daemon;

        if (!is_for_app(words, app->name) || strstr(words[0], "work_generator"))
            continue;
        if (old_command_is(words, "sample_trivial_validator"))
            trivial = true;
        else if (old_command_is(words, "sample_bitwise_validator") && compares_as_ours(words, app))
            bitwise = true;
        else if (strstr(words[0], "assimilat"))
            assimilator |= !old_command_is(words, "sample_dummy_assimilator");
        else
            unknown = true;
    }
    if (assimilator)
        report_name(
            import->report, NOTE_TO_DO,
            "take these apps' outputs from results/, where they stay, or give an assimilator",
            "tender app set %s --assimilator PROGRAM", app->name);
    app->validator = bitwise ? VALIDATOR_BITWISE : VALIDATOR_PRESENT;
    return ((trivial || bitwise) && !unknown) || wait_for_validator(import, app, retired, error);
}

/* Without open workunits, an app can do without the template that its last ones named. */
static bool take_templates(struct import *import, const struct old_app *old,
                           const struct old_workunit *typical, struct app_draft *draft,
                           GError **error)
{
    if (typical && old_workunit_is_open(typical))
        return import_templates(import, typical, draft, error);
    if (typical && import_templates(import, typical, draft, NULL))
        return true;
    *draft = (struct app_draft){.app = app_draft_defaults(old->name)};
    if (!old->deprecated)
        report_name(import->report, NOTE_TO_DO,
                    "check the quorum and templates of apps with no workunit to show them",
                    "tender app set %s ...", old->name);
    return import_templates(import, NULL, draft, error);
}

static bool add_app(struct import *import, const struct old_app *old, GError **error)
{
    struct cli *cli = import->cli;
    struct app_draft draft = {.app = app_draft_defaults(old->name)};
    struct app *app = &draft.app;
    g_autoptr(GError) problem = NULL;
    OldWorkunits samples;

    if (!old_db_samples(import->old, cli->arena, old->id, &samples, error))
        return false;
    const struct old_workunit *typical = import_typical_workunit(cli->arena, samples);
    struct old_workunit most = typical ? *typical : (struct old_workunit){0};
    bool retired = old->deprecated && !(typical && old_workunit_is_open(typical));

    if (!old_db_highest_limits(import->old, old->id, &most, error))
        return false;
    if (!text_is_name(old->name) ||
        !take_templates(import, old, typical ? &most : NULL, &draft, &problem)) {
        report_name(import->report, old->deprecated ? NOTE_LEFT : NOTE_LOST, "apps", "%s: %s",
                    old->name, problem ? problem->message : NAME_RULE);
        return true;
    }
    if (!take_adaptive(import, app, old, error) || !take_daemons(import, app, retired, error))
        return false;
    if (*old->user_friendly_name)
        app->title = old_text_line(cli->arena, old->user_friendly_name, APP_MAX_TITLE_BYTES);
    take_limits(app, old, &most);
    take_scheduling(import, app, old);
    note_large_outputs(import, app);
    db_app_add(cli->db, app, &draft.templates);
    if (!db_import_app_id(cli->db, app->name, &app->id, error))
        return false;
    *LIST_ADD(cli->catalog->arena, cli->catalog->apps) = *app;
    report_name(import->report, NOTE_CARRIED, "apps", "%s: quorum %d, validator %s", app->name,
                app->quorum, app_validator_name(app));
    return true;
}

static bool in_database(const struct import *import, const char *name)
{
    LIST_EACH (old, import->old_apps)
        if (g_str_equal(old->name, name))
            return true;
    return false;
}

/* Upstream too goes by the database, into which `xadd` copies this file. */
static void note_unadded_apps(const struct import *import)
{
    struct arena *arena = import->cli->arena;
    const char *path = old_folder_path(arena, &import->folder, "project.xml");
    const struct element *root;
    struct span text;

    if (!admin_file_read(arena, path, &text, NULL) ||
        !(root = xml_file_parse(arena, text, "boinc", NULL)))
        return;
    LIST_EACH (app, root->children)
        if (element_is(app, "app") && !in_database(import, old_child_text(app, "name")))
            report_name(import->report, NOTE_LEFT, "apps that are only in project.xml", "%s",
                        old_child_text(app, "name"));
}

bool import_apps(struct import *import, GError **error)
{
    if (!old_db_apps(import->old, import->cli->arena, &import->old_apps, error))
        return false;
    LIST_EACH (old, import->old_apps)
        if (!add_app(import, old, error))
            return false;
    /* Only now do the apps stay where they are. */
    LIST_EACH (old, import->old_apps)
        g_hash_table_insert(import->apps, GSIZE_TO_POINTER(old->id),
                            (void *)catalog_app_named(import->cli->catalog, old->name));
    note_unadded_apps(import);
    return true;
}
