/* `tender init`. */
#include "tools/project/init.h"

#include "base/layout.h"
#include "base/secret.h"
#include "proto/settings_file.h"
#include "proto/signature.h"
#include "supervisor/paths.h"
#include "tools/cli/output.h"
#include "tools/project/apply.h"
#include "tools/project/new_project.h"
#include "tools/project/unit.h"

#define SECRET_BYTES 32

static char *url, *name, *profile, **assignments;

static const char *const replay_profile[] = {
    "scheduler.min_interval=0",
    "scheduler.daily_quota=0",
    "scheduler.check_reported_times=no",
    "web.requests_per_second=0",
    NULL,
};

static bool choose_settings(const struct cli *cli, struct settings *settings_r, GError **error)
{
    g_autofree char *folder_name = g_filename_display_basename(cli->dir);

    settings_defaults(settings_r);
    if (!url)
        return fail(error, ERROR_INPUT, "give the project's address: --url http://127.0.0.1:8080/");
    if (profile && !g_str_equal(profile, "replay"))
        return fail(error, ERROR_INPUT, "there is no profile '%s'; the only one is replay",
                    profile);
    const char *const given[] = {
        arena_printf(cli->arena, "project.url=%s", url),
        arena_printf(cli->arena, "project.name=%s", name ? name : folder_name),
        "accounts.signup=yes",
        "accounts.export_statistics=yes",
        NULL,
    };

    return new_project_assign(cli->arena, given, settings_r, error) &&
           new_project_assign(cli->arena, profile ? replay_profile : NULL, settings_r, error) &&
           new_project_assign(cli->arena, (const char *const *)assignments, settings_r, error) &&
           settings_check(settings_r, error);
}

static bool create(const struct cli *cli, const char *file, const char *bytes, gssize length,
                   int mode, GError **error)
{
    return g_file_set_contents_full(cli_path(cli, file), bytes, length,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    mode, error);
}

static bool copy_installed(const struct cli *cli, const char *from, const char *to, GError **error)
{
    g_autofree char *path = layout_installed("share/tender", from);
    g_autofree char *bytes = NULL;
    size_t length;

    return g_file_get_contents(path, &bytes, &length, error) &&
           create(cli, to, bytes, (gssize)length, 0644, error);
}

static bool create_pages(const struct cli *cli, GError **error)
{
    g_autofree char *path = layout_installed("share/tender", PATH_HTML);
    g_autoptr(GDir) pages = g_dir_open(path, 0, error);

    if (!pages || !cli_make_folder(cli, PATH_HTML, 0755, error))
        return false;
    for (const char *page; (page = g_dir_read_name(pages));) {
        const char *file = arena_printf(cli->arena, PATH_HTML "/%s", page);

        if (!copy_installed(cli, file, file, error))
            return false;
    }
    return true;
}

static bool create_keys(const struct cli *cli, GError **error)
{
    g_autofree char *private_key = NULL;
    g_autofree char *public_key = NULL;
    const char *secret;

    return secret_make(cli->arena, SECRET_BYTES, &secret, error) &&
           cli_make_folder(cli, PATH_KEYS, 0700, error) &&
           signature_make_keys(&private_key, &public_key, error) &&
           create(cli, PATH_SIGN_PRIVATE, private_key, -1, 0600, error) &&
           create(cli, PATH_SIGN_PUBLIC, public_key, -1, 0644, error) &&
           create(cli, PATH_UPLOAD_SECRET, secret, -1, 0600, error);
}

bool init_project(struct cli *cli, const struct settings *settings, const char *settings_file,
                  GError **error)
{
    return create_keys(cli, error) && create_pages(cli, error) &&
           new_project_make_database(cli, settings, error) &&
           copy_installed(cli, "deploy/plan_class_spec.xml.in", PATH_PLAN_CLASSES, error) &&
           create(cli, settings_file, settings_text(cli->arena, settings), -1, 0600, error) &&
           apply_new(cli, settings_file, error);
}

static bool run_init(struct cli *cli, GError **error)
{
    struct settings settings;

    cli->dir = arena_own(cli->arena, g_canonicalize_filename(cli->args[0], cli->dir), g_free);
    if (!choose_settings(cli, &settings, error) || !new_project_claim(cli, error))
        return false;
    if (!init_project(cli, &settings, PATH_SETTINGS, error)) {
        new_project_abandon(cli);
        return false;
    }
    output_line(
        cli, json_pack("{so ss}", "dir", cell_from_text(cli->dir), "url", settings.project.url),
        "Made a project in %s. Start it with: %s", cli->dir, unit_start_command(cli, cli->args[0]));
    return true;
}

static const GOptionEntry options[] = {
    {"url", 0, 0, G_OPTION_ARG_STRING, &url, "The address that clients attach to", "URL"},
    {"name", 0, 0, G_OPTION_ARG_STRING, &name, "The name that volunteers see (default: DIR's)",
     "NAME"},
    {"profile", 0, 0, G_OPTION_ARG_STRING, &profile,
     "replay: no limits on pace, for simulated hosts", "NAME"},
    {"set", 0, 0, G_OPTION_ARG_STRING_ARRAY, &assignments, "Any other setting; may be repeated",
     "SECTION.KEY=VALUE"},
    {0},
};

COMMAND(init, .name = "init", .arguments = "DIR --url URL", .min_args = 1, .max_args = 1,
        .summary = "Make a project",
        .details =
            "DIR must be new or empty. It gets tender.conf, keys, plan_class_spec.xml and a\n"
            "database. The project has its own MariaDB and nginx, listening as URL says.",
        .examples = "tender init myproject --url http://127.0.0.1:8080/\n"
                    "tender init /srv/folding --url http://example.org/folding/ --name Folding\n"
                    "tender init /srv/folding --url https://example.org/ "
                    "--set web.listen=127.0.0.1:8080",
        .options = options, .run = run_init);
