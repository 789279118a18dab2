/* The changes for which the password is asked again: address, password, key, and deletion. */
#include "base/layout.h"
#include "web/session.h"
#include "web/volunteer.h"

#define WEAK_KEY_CHANGES                                                                           \
    "Your weak key changes too, so computers that were attached with it must be attached again. "  \
    "Your other browsers are signed out."

static bool begin_form(struct web *web, const char *title, const char *consequence, GError **error)
{
    struct user user;

    if (!volunteer_read(web, &user, error))
        return false;
    page_begin(web, "%s", title);
    markup(web, "<section class=\"card narrow\">\n<p>%s</p>\n", consequence);
    html_form(web, web->path);
    form_field(web,
               (struct form_field){*user.password ? "Current password" : "Account key", "password",
                                   "password", "current-password",
                                   .hint = *user.password && !user.admin
                                               ? "If you have forgotten it, give your account key."
                                               : NULL});
    return true;
}

static bool end_form(struct web *web, const char *class, const char *button)
{
    markup(web,
           "<p class=\"row\"><button class=\"%s\">%s</button> <a href=\"" URL_ACCOUNT
           "\">Cancel</a></p></form>\n</section>\n",
           class, button);
    return true;
}

static bool confirm(struct web *web, struct user *user_r, GError **error)
{
    if (volunteer_read(web, user_r, error) &&
        volunteer_check_password(web, user_r->email, user_r, error))
        return true;
    if (!account_refused(*error, ACCOUNT_WRONG_PASSWORD))
        return false;
    g_clear_error(error);
    return fail(error, ERROR_INPUT, "that is not your current password or key");
}

/* The change may end all of the account's sessions, so this browser gets a new one. */
static bool change_access(struct web *web, struct access_change change, GError **error)
{
    struct user user;

    return account_change(web->db, web->arena, web->visitor.id, change, &user, error) &&
           session_start(web, &user, error) && form_saved(web, URL_ACCOUNT);
}

static bool show_email(struct web *web, GError **error)
{
    if (!begin_form(web, "Change your email address", WEAK_KEY_CHANGES, error))
        return false;
    form_field(web, (struct form_field){"New address", "email", "email", .autocomplete = "email"});
    return end_form(web, "", "Change the address");
}

static bool change_email(struct web *web, GError **error)
{
    const char *typed = web_param(web, "password");
    struct user user;
    struct access_change change = {&user, .email = web_param(web, "email")};

    if (!confirm(web, &user, error))
        return false;
    /* The stored password depends on the address, so it is made again from what was typed. */
    if (*user.password && g_str_equal(typed, user.account.authenticator))
        return fail(error, ERROR_INPUT, "this needs your password; set a new one first");
    if (*user.password)
        change.passwd_hash = password_client_hash(web->arena, typed, change.email);
    return change_access(web, change, error);
}

ROUTE(email, .path = "account/email", .get = show_email, .post = change_email,
      .hashes_password = true);

static bool show_password(struct web *web, GError **error)
{
    if (!begin_form(web, "Change your password", WEAK_KEY_CHANGES, error))
        return false;
    form_new_password(web, "New password");
    return end_form(web, "", "Change the password");
}

static bool change_password(struct web *web, GError **error)
{
    const char *typed = web_param(web, "new_password");
    struct user user;

    if (!password_check_new(web->settings, typed, error) || !confirm(web, &user, error))
        return false;
    const char *hash = password_client_hash(web->arena, typed, user.email);
    return change_access(web, (struct access_change){&user, .passwd_hash = hash}, error);
}

ROUTE(password, .path = "account/password", .get = show_password, .post = change_password,
      .hashes_password = true);

static bool show_key(struct web *web, GError **error)
{
    return begin_form(web, "Replace your keys",
                      "Your account key and weak key stop working, and every computer must be "
                      "attached again. Whoever had the key could have set a password, so change "
                      "that as well.",
                      error) &&
           end_form(web, "danger", "Replace the keys");
}

static bool replace_key(struct web *web, GError **error)
{
    struct user user;

    return confirm(web, &user, error) &&
           change_access(web, (struct access_change){&user, .new_key = true}, error);
}

ROUTE(key, .path = "account/key", .get = show_key, .post = replace_key, .hashes_password = true);

static bool show_deletion(struct web *web, GError **error)
{
    if (!begin_form(web, "Delete your account",
                    "Your name, address, credit and computers are erased, and statistics sites are "
                    "told to forget them. Tasks in progress go to other volunteers. The results "
                    "that you computed stay with the project.",
                    error))
        return false;
    form_checkbox(web, "sure", false, "I understand that this cannot be undone");
    return end_form(web, "danger", "Delete my account");
}

static bool delete_account(struct web *web, GError **error)
{
    struct user user;

    if (!web_has_param(web, "sure"))
        return fail(error, ERROR_INPUT, "to delete the account, tick the box");
    if (!confirm(web, &user, error) || !account_delete(web->db, user.account.id, error) ||
        !session_end(web, error))
        return false;
    page_begin(web, "Your account is deleted");
    markup(web, "<p>Thank you for taking part. Last, remove the project from BOINC on each of "
                "your computers.</p>\n");
    return true;
}

ROUTE(deletion, .path = "account/delete", .get = show_deletion, .post = delete_account,
      .hashes_password = true);
