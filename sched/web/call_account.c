/* create_account.php and lookup_account.php: from an address and a password to the account key. */
#include "account/account.h"
#include "account/terms.h"
#include "proto/wire.h"
#include "web/call.h"
#include "web/limit.h"

static bool write_key(struct web *web, const struct user *user)
{
    wire_text(web->body, "authenticator", user->account.authenticator, SIZE_MAX);
    return true;
}

static bool sign_in(struct web *web, GError **error)
{
    struct user user;

    return limit_sign_in(web, web_param(web, "email_addr"), web_param(web, "passwd_hash"), &user,
                         error) &&
           write_key(web, &user);
}

static bool read_by_address(struct web *web, struct user *user_r, GError **error)
{
    const char *email = account_tidy_email(web->arena, web_param(web, "email_addr"));

    return db_user_read(web->db, web->arena, email, 0, user_r, error);
}

/* Either answer tells the caller something, so each counts as a guess. */
static bool say_whether_known(struct web *web, GError **error)
{
    struct user user;

    if (!limit_allows_guess(web, ""))
        return limit_refuse(web, error);
    limit_note_wrong_guess(web, "");
    if (!read_by_address(web, &user, error))
        return false;
    wire_flag(web->body, "success", true);
    return user.account.id || call_refuse(error, CALL_NOT_FOUND, "no account has this address");
}

static bool look_up(struct web *web, GError **error)
{
    if (!*web_param(web, "email_addr"))
        return call_refuse(error, CALL_BAD_ADDRESS, "give the account's email address");
    return *web_param(web, "passwd_hash") ? sign_in(web, error) : say_whether_known(web, error);
}

CALL(look_up, "lookup_account.php", "account_out", .hashes_password = true);

/* An account manager sends 0 for an anonymous account, whose owner has agreed to its own terms. */
static bool take_consent(struct web *web, struct user *user, GError **error)
{
    const char *flag = web_param(web, "consent_flag");

    if (g_str_equal(flag, "1"))
        user->consent_time = web->now;
    return user->consent_time || (g_str_equal(flag, "0") && *web_param(web, "source")) ||
           call_refuse(error, CALL_NEEDS_CONSENT,
                       "agree to the terms of use in BOINC Manager 7.16 or later, or sign up at %s",
                       web->settings->project.url);
}

static bool sign_up(struct web *web, const char *terms, struct user *user, GError **error)
{
    if (*terms && !take_consent(web, user, error))
        return false;
    if (!limit_allows_signup(web))
        return limit_refuse(web, error);
    if (!account_create(web->db, web->arena, user, web_param(web, "passwd_hash"), error))
        return false;
    limit_note_signup(web);
    return write_key(web, user);
}

/* With the right password an address that is taken succeeds too, so the call can be repeated. */
static bool create(struct web *web, GError **error)
{
    const char *terms = terms_for_sign_up(web->arena, web->settings, error);
    struct user draft, holder;

    if (!terms || !account_draft(web->arena, web_param(web, "email_addr"), &draft, error) ||
        !account_set_name(web->arena, &draft, web_param(web, "user_name"), error) ||
        !read_by_address(web, &holder, error))
        return false;
    if (!holder.account.id) {
        if (sign_up(web, terms, &draft, error) || !account_refused(*error, ACCOUNT_ADDRESS_TAKEN))
            return !*error;
        g_clear_error(error);
    }
    if (sign_in(web, error) || !account_refused(*error, ACCOUNT_WRONG_PASSWORD))
        return !*error;
    g_clear_error(error);
    return call_refuse(error, CALL_ADDRESS_TAKEN,
                       "%s already has an account, with another password", draft.email);
}

CALL(create, "create_account.php", "account_out", .hashes_password = true);
