/* The am_*.php calls, by which an account manager that holds an account's key reads and changes it.
 * Wrong keys are not counted: they cannot be guessed, and a manager may hold many stale ones. */
#include "account/account.h"
#include "proto/given_prefs.h"
#include "proto/wire.h"
#include "web/call.h"
#include "web/limit.h"

/* Every call here answers <success/>, unless it fails. */
static bool admit(struct web *web, struct user *user_r, GError **error)
{
    wire_flag(web->body, "success", true);
    if (!db_user_read_by_key(web->db, web->arena, web_param(web, "account_key"), user_r, error))
        return false;
    if (!user_r->account.id)
        return call_refuse(error, CALL_NOT_FOUND,
                           "no account has this key; a weak key will not do");
    return !user_r->account.banned || call_refuse(error, CALL_OTHER, ACCOUNT_BANNED_TEXT);
}

static void write_prefs(GString *xml, const char *tag, const char *inner_tag, const char *prefs)
{
    wire_open(xml, tag);
    if (*prefs)
        wire_block(xml, inner_tag, prefs);
    wire_close(xml, tag);
}

static bool get_info(struct web *web, GError **error)
{
    GString *xml = web->body;
    struct user user;
    const struct account *account = &user.account;

    if (!admit(web, &user, error))
        return false;
    g_autofree char *name = g_uri_escape_string(account->name, NULL, false);

    wire_int(xml, "id", account->id);
    wire_text(xml, "name", name, SIZE_MAX);
    wire_text(xml, "weak_auth", user.weak_key, SIZE_MAX);
    wire_text(xml, "cpid", account_public_cpid(web->arena, &user), SIZE_MAX);
    wire_int(xml, "create_time", account->create_time);
    write_prefs(xml, "global_prefs", "global_preferences",
                account->global_prefs_time
                    ? arena_printf(web->arena, "<mod_time>%ld</mod_time>\n%s",
                                   account->global_prefs_time, account->global_prefs_xml)
                    : "");
    write_prefs(xml, "project_prefs", "project_preferences", account->prefs_xml);
    wire_int(xml, "show_hosts", user.listing == LISTING_ALL);
    wire_text(xml, "venue", account->venue, SIZE_MAX);
    /* Tender keeps none of these, but managers expect them. */
    g_string_append(xml, "<country></country>\n<url></url>\n<has_profile>0</has_profile>\n"
                         "<send_email>0</send_email>\n<teamid>0</teamid>\n");
    return true;
}

CALL(get_info, "am_get_info.php", "am_get_info_reply");

/* A value that is missing or empty changes nothing, and gives NULL. */
static const char *given(const struct web *web, const char *name)
{
    return *web_param(web, name) ? web_param(web, name) : NULL;
}

static bool edit_prefs(const struct web *web, struct account *account, GError **error)
{
    const char *global = given(web, "global_prefs"), *project = given(web, "project_prefs");
    g_autoptr(GError) fault = NULL;

    if (global && !given_prefs_global(web->arena, global, web->now, account, &fault))
        return call_refuse(error, CALL_BAD_XML, "global_prefs: %s", fault->message);
    if (project && !given_prefs_project(web->arena, project, account, &fault))
        return call_refuse(error, CALL_BAD_XML, "project_prefs: %s", fault->message);
    return true;
}

static void edit_consent(const struct web *web, struct user *user)
{
    const char *subject = web_param(web, "consent_name");
    bool agrees = web_param_int(web, "consent_flag");

    if (given(web, "consent_flag") && g_str_equal(subject, "ENROLL"))
        user->consent_time = agrees ? web->now : 0;
    if (given(web, "consent_flag") && g_str_equal(subject, "STATSEXPORT") &&
        agrees == (user->listing == LISTING_NONE))
        user->listing = agrees ? LISTING_ALL : LISTING_NONE;
    if (given(web, "show_hosts") && user->listing != LISTING_NONE)
        user->listing = web_param_int(web, "show_hosts") ? LISTING_ALL : LISTING_NO_HOSTS;
}

static bool edit(struct user *user, void *context, GError **error)
{
    const struct web *web = context;
    const char *name = given(web, "name"), *venue = given(web, "venue");

    if ((name && !account_set_name(web->arena, user, name, error)) ||
        (venue && !account_check_venue(venue, error)))
        return false;
    if (venue)
        user->account.venue = venue;
    edit_consent(web, user);
    return edit_prefs(web, &user->account, error);
}

/* Managers send the address and password again with each change. That must not end the weak key. */
static bool add_access(struct web *web, const struct user *user, struct access_change *change,
                       GError **error)
{
    const char *email = given(web, "email_addr"), *hash = given(web, "password_hash");
    bool moves = email && !g_str_equal(account_tidy_email(web->arena, email), user->email);

    if (!moves && !hash)
        return true;
    if (!limit_allows_guess(web, user->email))
        return limit_refuse(web, error);
    if (!moves && password_matches(user->password, hash))
        return true;
    /* The caller learns that this was not the password, or whether the address is free. */
    limit_note_wrong_guess(web, user->email);
    change->email = email;
    change->passwd_hash = hash;
    return !user->admin ||
           call_refuse(error, CALL_OTHER, "an admin's key cannot change the address or password");
}

static bool set_info(struct web *web, GError **error)
{
    struct user user, changed;
    struct access_change change = {&user, .edit = edit, .context = web};

    return admit(web, &user, error) && add_access(web, &user, &change, error) &&
           account_change(web->db, web->arena, user.account.id, change, &changed, error);
}

CALL(set_info, "am_set_info.php", "am_set_info_reply", .hashes_password = true);

static bool set_host_info(struct web *web, GError **error)
{
    const char *venue = web_param(web, "venue");
    struct user user;
    bool found;

    return admit(web, &user, error) &&
           (web_has_param(web, "venue") || call_refuse(error, CALL_OTHER, "give a venue")) &&
           account_check_venue(venue, error) &&
           db_user_set_host_venue(web->db, user.account.id, web_param_int(web, "hostid"), venue,
                                  &found, error) &&
           (found || call_refuse(error, CALL_NOT_FOUND, "the account has no such host"));
}

CALL(set_host_info, "am_set_host_info.php", "am_set_host_info_reply");
