/* get_project_config.php: what a manager shows before a volunteer joins. */
#include "account/terms.h"
#include "proto/wire.h"
#include "web/call.h"

#define ROOT "project_config"
#define NAME_BYTES 255

/* Returns whether a manager may offer sign-up. It takes the terms for HTML if they hold any entity,
 * and otherwise for plain text. */
static bool write_terms(struct web *web)
{
    const char *terms = terms_for_sign_up(web->arena, web->settings, NULL);
    size_t start = web->body->len;

    if (!terms || !*terms)
        return terms;
    wire_text(web->body, "terms_of_use",
              strpbrk(terms, "<>&") ? call_html(web->arena, terms) : terms, SIZE_MAX);
    if (web->body->len - start <= TERMS_MAX_BYTES)
        return true;
    g_warning("nobody can sign up from BOINC Manager: " TERMS_TOO_LONG);
    g_string_truncate(web->body, start);
    return false;
}

static void write_platform(GString *xml, const struct version *version)
{
    wire_open(xml, "platform");
    wire_text(xml, "platform_name", version->platform, NAME_BYTES);
    wire_text(xml, "user_friendly_name", version->platform, NAME_BYTES);
    if (*version->class_name)
        wire_text(xml, "plan_class", version->class_name, NAME_BYTES);
    wire_close(xml, "platform");
}

static void write_platforms(struct web *web)
{
    g_autoptr(GHashTable) written = g_hash_table_new(g_str_hash, g_str_equal);

    wire_open(web->body, "platforms");
    LIST_EACH (app, web->catalog->apps)
        LIST_EACH (version, app->current)
            if (g_hash_table_add(written, arena_printf(web->arena, "%s %s", (*version)->platform,
                                                       (*version)->class_name)))
                write_platform(web->body, *version);
    wire_close(web->body, "platforms");
}

static bool write_config(struct web *web, G_GNUC_UNUSED GError **error)
{
    const struct settings *settings = web->settings;

    wire_text(web->body, "name", settings->project.name, NAME_BYTES);
    wire_text(web->body, "master_url", settings->project.url, SIZE_MAX);
    wire_text(web->body, "web_rpc_url_base", settings->project.url, SIZE_MAX);
    wire_int(web->body, "min_passwd_length", settings->accounts.min_password_length);
    wire_int(web->body, "web_stopped", 0);
    wire_int(web->body, "sched_stopped", 0);
    write_platforms(web);
    wire_flag(web->body, "account_creation_disabled", !write_terms(web));
    return true;
}

static bool answer(struct web *web, GError **error)
{
    return call_run(web, ROOT, write_config, error);
}

static bool write_outage(struct web *web, G_GNUC_UNUSED GError **error)
{
    wire_text(web->body, "name", web->settings->project.name, NAME_BYTES);
    wire_int(web->body, "error_num", CALL_PROJECT_DOWN);
    wire_text(web->body, "error_msg", "the project cannot answer just now; its log says why",
              CALL_TEXT_BYTES);
    wire_int(web->body, "web_stopped", 1);
    return true;
}

/* A manager reads this call's failure only inside its usual element. */
static void answer_outage(struct web *web, G_GNUC_UNUSED const GError *error)
{
    call_run(web, ROOT, write_outage, NULL);
}

ROUTE(project_config, .path = "get_project_config.php", .call = answer, .failed = answer_outage);
