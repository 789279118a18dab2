#include "tools/project/apply.h"

#include "account/terms.h"
#include "base/descriptor.h"
#include "base/layout.h"
#include "catalog/load.h"
#include "db/migrate.h"
#include "db/plan_class_spec.h"
#include "model/batch.h"
#include "proto/plan_class_spec.h"
#include "proto/settings_file.h"
#include "proto/settings_table.h"
#include "supervisor/certificate.h"
#include "supervisor/config.h"
#include "supervisor/control.h"
#include "supervisor/ownership.h"
#include "supervisor/part.h"
#include "supervisor/paths.h"
#include "supervisor/probe.h"
#include "tools/cli/output.h"
#include "tools/cli/session.h"

struct change {
    const char *settings_file;
    struct settings settings;
    struct span plan_classes;
    bool restart[PART_SUPERVISOR];
    bool renew; /* migrate, and switch to the installed programs */
};

static bool read_files(const struct cli *cli, struct change *change, GError **error)
{
    const char *path = cli_path(cli, PATH_PLAN_CLASSES);
    char *xml;

    if (!settings_read(cli->arena, cli_path(cli, change->settings_file), &change->settings,
                       error) ||
        !g_file_get_contents(path, &xml, &change->plan_classes.length, error))
        return false;
    change->plan_classes.bytes = arena_own(cli->arena, xml, g_free);
    if (plan_classes_parse(cli->arena, change->plan_classes, error))
        return true;
    g_prefix_error(error, "%s: ", path);
    return false;
}

/* Those that a copy of the project may leave out. */
static bool make_folders(const struct cli *cli, GError **error)
{
    return cli_make_folder(cli, PATH_RUN, 0700, error) &&
           cli_make_folder(cli, PATH_LOG, 0750, error) &&
           cli_make_folder(cli, PATH_UPLOAD, 0750, error) &&
           cli_make_folder(cli, PATH_RESULTS, 0750, error) &&
           cli_make_folder(cli, PATH_ARCHIVE, 0750, error) &&
           cli_make_folder(cli, PATH_STATISTICS, 0755, error) &&
           cli_make_folder(cli, PATH_DOWNLOAD, 0755, error) && ownership_divide(cli->dir, error);
}

/* Keeps the running value of each setting that cannot change now, and marks the restarts. */
static bool compare_with_running(const struct cli *cli, struct change *change, GError **error)
{
    struct settings running;

    if (!settings_read(cli->arena, cli_path(cli, PATH_APPLIED_SETTINGS), &running, error))
        return false;
    for (const struct setting *setting = setting_table; setting->key; setting++) {
        const char *old = setting_format(setting, cli->arena, &running);

        if (g_str_equal(old, setting_format(setting, cli->arena, &change->settings)))
            continue;
        for (enum part part = 0; part < PART_SUPERVISOR; part++)
            change->restart[part] |=
                setting->effect == EFFECT_RESTART && g_str_equal(setting->section, part_name(part));
        if (setting->effect != EFFECT_DOWN_UP)
            continue;
        output_warning("%s.%s keeps its old value until `tender down` and `tender up`",
                       setting->section, setting->key);
        if (!setting_parse(setting, cli->arena, old, &change->settings, error))
            return false;
    }
    if (settings_check(&change->settings, error))
        return probe_ports_free(&change->settings, &running, error);
    g_prefix_error(error, "this change takes `tender down` and `tender up`, since until then ");
    return false;
}

static bool store(struct cli *cli, const struct change *change, GError **error)
{
    if (!db_plan_classes_store(cli->db, change->plan_classes, error) ||
        !(cli->catalog = catalog_load(cli->db, cli->dir, error)))
        return false;
    LIST_EACH (version, cli->catalog->versions) {
        if (!version->plan_class && !version->deprecated)
            output_warning("%s is not sent: " PATH_PLAN_CLASSES " does not define its class",
                           version_label(cli->arena, version));
    }
    return true;
}

static bool connect_database(struct cli *cli, const struct settings *settings, GError **error)
{
    session_connect(cli, settings);
    return control_supervise(cli->dir, settings, error);
}

static bool reconfigure_parts(const struct cli *cli, const struct change *change, GError **error)
{
    if (!config_write(cli->dir, &change->settings, error) ||
        (change->renew && !control_renew(cli->dir, error)))
        return false;
    /* The supervisor starts each again. */
    for (enum part part = 0; !change->renew && part < PART_SUPERVISOR; part++) {
        if (change->restart[part])
            part_stop(cli->dir, part);
    }
    return true;
}

static bool apply_while_up(struct cli *cli, struct change *change, GError **error)
{
    if (!compare_with_running(cli, change, error) ||
        !connect_database(cli, &change->settings, error) ||
        !(change->renew ? db_migrate(cli->db, error) : db_schema_check(cli->db, error)) ||
        !reconfigure_parts(cli, change, error) || !store(cli, change, error))
        return false;
    cli_announce(cli);
    return probe_reload_nginx(cli->dir, error) &&
           probe_await_service(cli->dir, &change->settings, error);
}

static bool apply_while_down(struct cli *cli, const struct change *change, GError **error)
{
    const struct settings *settings = &change->settings;

    /* Without this, MariaDB would make new, empty files. */
    if (settings_own_database(settings) &&
        !g_file_test(
            arena_printf(cli->arena, "%s/" PATH_DATABASE "/%s", cli->dir, settings->database.name),
            G_FILE_TEST_IS_DIR))
        return fail(error, ERROR_INPUT,
                    "the database %s/" PATH_DATABASE "/%s is missing; restore it, or correct "
                    "[database] in " PATH_SETTINGS,
                    cli->dir, settings->database.name);
    return config_write(cli->dir, settings, error) && connect_database(cli, settings, error) &&
           db_migrate(cli->db, error) && store(cli, change, error);
}

static bool start(struct cli *cli, const struct change *change, GError **error)
{
    if (!part_pid(cli->dir, PART_SUPERVISOR))
        control_stop(cli->dir);
    if (!probe_ports_free(&change->settings, NULL, error) || !apply_while_down(cli, change, error))
        return false;
    if (control_serve(cli->dir, error) && probe_await_service(cli->dir, &change->settings, error))
        return true;
    control_stop(cli->dir);
    return false;
}

/* No reason to keep the project down: members can still attach and work. */
static void warn_of_unusable_terms(const struct cli *cli)
{
    g_autoptr(GError) fault = NULL;

    if (!terms_read(cli->arena, cli->dir, &fault))
        output_warning("nobody can sign up: %s", fault->message);
}

static bool apply(struct cli *cli, struct change change, bool serve, GError **error)
{
    if (!read_files(cli, &change, error) || !make_folders(cli, error) ||
        !session_arrive(cli, error))
        return false;
    g_auto(Descriptor) lock = control_lock(cli->dir, error);

    if (lock < 0)
        return false;
    warn_of_unusable_terms(cli);
    if (certificate_is_awaited(&change.settings))
        output_warning("web.tls_certificate: there is no %s. Get it, for example with `certbot "
                       "certonly --webroot -w %s` while the project is up, and run `tender reload`",
                       change.settings.web.tls_certificate, cli_path(cli, PATH_HTML));
    if (control_is_up(cli->dir))
        return apply_while_up(cli, &change, error);
    /* A scheduler that outlived its supervisor means that the project should be up. */
    return serve || part_pid(cli->dir, PART_SCHEDULER) ? start(cli, &change, error)
                                                       : apply_while_down(cli, &change, error);
}

bool apply_project(struct cli *cli, bool serve, GError **error)
{
    return session_check_folder(cli, error) &&
           apply(cli, (struct change){.settings_file = PATH_SETTINGS}, serve, error);
}

bool apply_new(struct cli *cli, const char *settings_file, GError **error)
{
    return apply(cli, (struct change){.settings_file = settings_file}, false, error);
}

bool apply_restart(struct cli *cli, GError **error)
{
    return session_check_folder(cli, error) &&
           apply(cli, (struct change){.settings_file = PATH_SETTINGS, .renew = true}, true, error);
}

bool apply_down(const struct cli *cli, bool *ran_r, GError **error)
{
    *ran_r = false;
    if (!session_check_folder(cli, error))
        return false;
    if (!g_file_test(cli_path(cli, PATH_RUN), G_FILE_TEST_IS_DIR))
        return true;
    g_auto(Descriptor) lock = control_lock(cli->dir, error);

    *ran_r = lock >= 0 && control_stop(cli->dir);
    return lock >= 0;
}
