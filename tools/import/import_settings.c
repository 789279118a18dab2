#include "tools/import/import_settings.h"

#include "base/descriptor.h"
#include "proto/address.h"
#include "proto/old_text.h"
#include "proto/settings_file.h"
#include "tools/files/admin_file.h"

#include <mysql.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define SCHEDULERS_FILE "html/user/schedulers.txt"
#define MAX_NAME_BYTES 200

static const struct {
    const char *option, *setting;
} counterparts[] = {
    {"min_passwd_length", "accounts.min_password"},
    {"min_sendwork_interval", "scheduler.min_interval"},
    {"daily_result_quota", "scheduler.daily_quota"},
    {"max_wus_in_progress", "scheduler.max_tasks_per_cpu"},
    {"max_wus_in_progress_gpu", "scheduler.max_tasks_per_gpu"},
};

/* Options that are read elsewhere, or only say how upstream's own programs run. */
#define UNLISTED_OPTIONS                                                                           \
    "^(master_url|long_name|(cgi|upload|download)_url|(replica_)?db_.*|.*_dir|host|shmem_.*|"      \
    "uldl_dir_fanout|feeder_query_size|(.*_)?debug_.*|fuh_.*|httpd_user|cache_md5_info|"           \
    "disable_account_creation.*|.*_upload_certificates|homogeneous_redundancy|non_cpu_intensive|"  \
    "one_result_per_user_per_wu|resend_lost_results|send_result_abort|msg_to_host)$"

/* Upstream's own, whose work Tender does. Validators and assimilators are seen to with the apps. */
#define UNLISTED_PROGRAMS                                                                          \
    "(^|/)(feeder|transitioner|file_deleter|antique_file_deleter|db_purge|db_dump|update_stats|"   \
    "census)$|validator|assimilator"

static bool assign(struct arena *arena, const char *setting, const char *value,
                   struct settings *settings, GError **error)
{
    return settings_assign(arena, arena_printf(arena, "%s=%s", setting, value), settings, error);
}

/* "" if the file is not there, or nothing matches the pattern's first group. */
static const char *search_file(struct arena *arena, const struct old_folder *folder,
                               const char *name, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    struct span text;

    if (!admin_file_read(arena, old_folder_path(arena, folder, name), &text, NULL) ||
        !g_regex_match(regex, text.bytes, 0, &match))
        return "";
    return arena_own(arena, g_match_info_fetch(match, 1), g_free);
}

static bool take_urls(struct arena *arena, const struct old_folder *folder,
                      struct settings *settings, GError **error)
{
    const struct element *config = folder->config;
    const char *scheduler =
        search_file(arena, folder, SCHEDULERS_FILE,
                    "(?:<scheduler>|boinc_scheduler\" href=\")\\s*([^\\s<\"]+)");

    if (!*scheduler)
        return fail(error, ERROR_INPUT,
                    "%s/" SCHEDULERS_FILE " must hold the scheduler's URL as the master page gives "
                    "it: <scheduler>URL</scheduler>",
                    folder->dir);
    return assign(arena, "project.url", old_child_text(config, "master_url"), settings, error) &&
           assign(arena, "project.scheduler_url", scheduler, settings, error) &&
           assign(arena, "project.upload_url", old_child_text(config, "upload_url"), settings,
                  error) &&
           assign(arena, "project.download_url", folder->download_url, settings, error);
}

static bool has_counterpart(struct arena *arena, const struct element *option,
                            struct settings *settings)
{
    for (size_t i = 0; i < G_N_ELEMENTS(counterparts); i++) {
        struct settings changed = *settings;

        if (element_is(option, counterparts[i].option) &&
            assign(arena, counterparts[i].setting, option->text, &changed, NULL)) {
            *settings = changed;
            return true;
        }
    }
    return false;
}

/* Values are not shown: some are secrets. */
static void take_options(struct arena *arena, const struct old_folder *folder, json_t *report,
                         struct settings *settings)
{
    LIST_EACH (option, folder->config->children)
        if (!has_counterpart(arena, option, settings) && !g_str_equal(option->text, "0") &&
            !g_regex_match_simple(UNLISTED_OPTIONS, option->tag, 0, 0))
            report_name(report, NOTE_LEFT, "options in config.xml", "%s", option->tag);
}

static void take_signup(struct arena *arena, const struct old_folder *folder, json_t *report,
                        struct settings *settings)
{
    bool restricted = old_child_flag(folder->config, "disable_account_creation_rpc") ||
                      *search_file(arena, folder, "html/project/project.inc",
                                   "^\\s*define\\s*\\(\\s*['\"](INVITE_CODES)");
    bool open = !old_child_flag(folder->config, "disable_account_creation");

    settings->accounts.signup = open && !restricted;
    if (open && restricted)
        report_name(report, NOTE_TO_DO, "sign-up is closed, as it was restricted before",
                    "open it to all with accounts.signup, or use `tender user add`");
}

static void take_commands(struct arena *arena, const struct old_folder *folder, const char *group,
                          json_t *report, struct settings *settings)
{
    OldCommands commands = old_folder_commands(arena, folder, group);

    LIST_EACH (command, commands) {
        char **words = *command;

        settings->accounts.export_statistics |= old_command_is(words, "db_dump");
        if (!g_regex_match_simple(UNLISTED_PROGRAMS, words[0], G_REGEX_RAW, 0))
            report_name(report, NOTE_LEFT, "daemons and periodic tasks", "%s",
                        old_command_is(words, "run_in_ops") && words[1] ? words[1] : words[0]);
    }
}

bool import_settings(struct arena *arena, const struct old_folder *folder, json_t *report,
                     struct settings *settings_r, GError **error)
{
    const char *name = old_child_text(folder->config, "long_name");

    if (!*name)
        name = old_child_text(folder->config, "db_name");
    settings_defaults(settings_r);
    take_options(arena, folder, report, settings_r);
    take_signup(arena, folder, report, settings_r);
    take_commands(arena, folder, "daemons", report, settings_r);
    take_commands(arena, folder, "tasks", report, settings_r);
    return take_urls(arena, folder, settings_r, error) &&
           assign(arena, "project.name", old_text_line(arena, name, MAX_NAME_BYTES), settings_r,
                  error);
}

void import_note_urls(struct arena *arena, const struct settings *settings, json_t *report)
{
    const char *master = address_url_host(arena, settings->project.url);
    bool plain_only =
        settings->web.own_nginx && !*settings->web.tls_certificate && !*settings->web.listen;

    for (enum place place = PLACE_SCHEDULER; place < PLACE_COUNT; place++) {
        const char *url = address_url(arena, settings, place);

        if (!g_str_equal(address_url_host(arena, url), master))
            report_name(report, NOTE_TO_DO, "make these addresses lead to this machine too", "%s",
                        url);
        if (plain_only && address_is_https(url))
            report_name(report, NOTE_TO_DO,
                        "set web.tls_certificate and web.tls_key, or these are not served", "%s",
                        url);
    }
}

/* Connections read their password from a file. This one is in memory, and lasts to the end. */
static bool hold_password(struct arena *arena, const char *password, struct settings *settings,
                          GError **error)
{
    int file = memfd_create("password", MFD_CLOEXEC);

    settings->database.password_file = arena_printf(arena, DESCRIPTOR_PATH, file);
    return (file >= 0 && fchmod(file, 0600) == 0 && write(file, password, strlen(password)) >= 0) ||
           fail_errno(error, "cannot hold the database's password");
}

bool import_settings_of_source(struct arena *arena, const struct old_folder *folder,
                               char **overrides, struct settings *settings_r, GError **error)
{
    const char *host = old_child_text(folder->config, "db_host");
    const char *user = old_child_text(folder->config, "db_user");
    const char *socket = g_getenv("MYSQL_UNIX_PORT");

    settings_defaults(settings_r);
    settings_r->database.name = old_child_text(folder->config, "db_name");
    settings_r->database.user = *user ? user : g_get_user_name();
    settings_r->database.tls = false; /* as upstream connects */
    if (!hold_password(arena, old_child_text(folder->config, "db_passwd"), settings_r, error))
        return false;
    for (char **each = overrides; each && *each; each++)
        if (!settings_assign(arena, arena_printf(arena, "database.%s", *each), settings_r, error))
            return false;
    if (!settings_own_database(settings_r))
        return true;
    if (*host && !g_str_equal(host, "localhost"))
        settings_r->database.host = host;
    else
        settings_r->database.socket = socket ? socket : MARIADB_UNIX_ADDR;
    return true;
}
