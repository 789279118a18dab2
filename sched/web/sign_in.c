/* Signing up, in and out. */
#include "account/terms.h"
#include "base/layout.h"
#include "web/limit.h"
#include "web/session.h"
#include "web/volunteer.h"

static bool enter(struct web *web, const struct user *user, GError **error)
{
    const char *next = web_param(web, "next");

    return session_start(web, user, error) && web_redirect(web, *next ? next : URL_ACCOUNT);
}

static void begin_form(struct web *web, const char *path, const char *next)
{
    markup(web, "<section class=\"card narrow\">\n");
    html_form(web, path);
    markup(web, "<input type=\"hidden\" name=\"next\" value=\"%s\">\n", next);
}

static void email_field(struct web *web, const char *hint)
{
    form_field(web,
               (struct form_field){"Email address", "email", "email", "username", .hint = hint});
}

static bool show_sign_in(struct web *web, GError **error G_GNUC_UNUSED)
{
    page_begin(web, "Sign in");
    begin_form(web, "sign-in", web_param(web, "next"));
    email_field(web, NULL);
    form_field(web, (struct form_field){"Password", "password", "password",
                                        .autocomplete = "current-password"});
    form_end(web, "Sign in");
    markup(web, "</section>\n<p>No password, or forgotten it? "
                "<a href=\"sign-in/key\">Sign in with your account key</a>.</p>\n");
    if (web->settings->accounts.signup)
        markup(web, "<p>New here? <a href=\"sign-up\">Make an account</a>.</p>\n");
    return true;
}

static bool sign_in(struct web *web, GError **error)
{
    struct user user;

    return volunteer_check_password(web, web_param(web, "email"), &user, error) &&
           enter(web, &user, error);
}

ROUTE(sign_in, .path = "sign-in", .access = ACCESS_PUBLIC, .get = show_sign_in, .post = sign_in,
      .hashes_password = true);

static bool show_key_sign_in(struct web *web, GError **error G_GNUC_UNUSED)
{
    page_begin(web, "Sign in with your account key");
    begin_form(web, "sign-in/key", "");
    form_field(web, (struct form_field){"Account key", "key", .type = "password"});
    form_end(web, "Sign in");
    markup(web,
           "</section>\n<p>The key is on each computer that you attached with it or with your "
           "password. In BOINC's data folder, open this project's <code>account_….xml</code> and "
           "copy what stands in <code>&lt;authenticator&gt;</code>. Once you are signed in, you "
           "can set a new password.</p>\n"
           "<p>If you have no key, ask the people who run the project for a new password.</p>\n");
    return true;
}

static bool key_sign_in(struct web *web, GError **error)
{
    const char *key = g_strstrip(arena_text(web->arena, web_param(web, "key")));
    struct user user;

    if (!limit_allows_guess(web, ""))
        return limit_refuse(web, error);
    if (!db_user_read_by_key(web->db, web->arena, key, &user, error))
        return false;
    if (!user.account.id) {
        limit_note_wrong_guess(web, "");
        return fail(error, ERROR_INPUT, "no account has this key; a weak key cannot sign in");
    }
    if (user.account.banned)
        return fail(error, ERROR_INPUT, ACCOUNT_BANNED_TEXT);
    /* The key lies on every computer that is attached with it. */
    if (user.admin)
        return fail(error, ERROR_INPUT, "an admin signs in with a password, and not with a key");
    return enter(web, &user, error);
}

ROUTE(key_sign_in, .path = "sign-in/key", .access = ACCESS_PUBLIC, .get = show_key_sign_in,
      .post = key_sign_in);

/* BOINC Manager opens this once it has made an account. A link alone must sign nobody in. */
static bool show_welcome(struct web *web, GError **error G_GNUC_UNUSED)
{
    page_begin(web, "Welcome");
    begin_form(web, "sign-in/key", "account/profile");
    markup(web,
           "<p>Your computer has joined %s, and needs nothing more from you. If you like, sign in "
           "to choose the name that others see.</p>\n"
           "<input type=\"hidden\" name=\"key\" value=\"%s\">\n",
           web->settings->project.name, web_param(web, "auth"));
    form_end(web, "Sign in and choose a name");
    markup(web, "</section>\n");
    return true;
}

ROUTE(welcome, .path = "account_finish.php", .access = ACCESS_PUBLIC, .get = show_welcome);

static bool sign_out(struct web *web, GError **error)
{
    return session_end(web, error) && web_redirect(web, "sign-in");
}

ROUTE(sign_out, .path = "sign-out", .post = sign_out);

static bool show_sign_up(struct web *web, GError **error G_GNUC_UNUSED)
{
    g_autoptr(GError) closed = NULL;
    const char *terms = terms_for_sign_up(web->arena, web->settings, &closed);

    if (!terms) {
        web->problem = NULL;
        page_refuse(web, HTTP_FORBIDDEN, page_sentence(web, closed->message));
        page_begin(web, "Sign-up is closed");
        return true;
    }
    page_begin(web, "Join %s", web->settings->project.name);
    begin_form(web, "sign-up", "");
    form_field(web, (struct form_field){
                        "Name", "name", NULL, "nickname",
                        .hint = web->settings->accounts.export_statistics
                                    ? "A nickname will do. It is published in the statistics, with "
                                      "your credit and hardware, unless you turn that off."
                                    : "A nickname will do."});
    email_field(web, "You sign in with it. It is not published.");
    form_new_password(web, "Password");
    if (*terms) {
        markup(web,
               "<pre class=\"terms\" tabindex=\"0\" role=\"region\" aria-label=\"Terms of use\">"
               "%s</pre>\n",
               terms);
        form_checkbox(web, "agree", false, "I agree to these terms of use");
    }
    form_end(web, "Make my account");
    markup(web, "</section>\n<p>Have an account? <a href=\"sign-in\">Sign in</a>.</p>\n");
    return true;
}

static bool sign_up(struct web *web, GError **error)
{
    const char *email = web_param(web, "email"), *password = web_param(web, "new_password");
    const char *terms = terms_for_sign_up(web->arena, web->settings, error);
    struct user user;

    if (!terms || !account_draft(web->arena, email, &user, error) ||
        !account_set_name(web->arena, &user, web_param(web, "name"), error) ||
        !password_check_new(web->settings, password, error))
        return false;
    if (*terms && !web_has_param(web, "agree"))
        return fail(error, ERROR_INPUT, "to join, agree to the terms of use");
    if (!limit_allows_signup(web))
        return limit_refuse(web, error);
    limit_note_signup(web);
    user.consent_time = *terms ? web->now : 0;
    return account_create(web->db, web->arena, &user,
                          password_client_hash(web->arena, password, email), error) &&
           enter(web, &user, error);
}

ROUTE(sign_up, .path = "sign-up", .access = ACCESS_PUBLIC, .get = show_sign_up, .post = sign_up,
      .hashes_password = true);
