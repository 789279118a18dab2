#include "account/account.h"

#include "account/erase.h"
#include "base/clock.h"
#include "base/secret.h"
#include "base/text.h"
#include "db/session.h"
#include "db/statistics.h"
#include "model/venue.h"

#define SECRET_BYTES 16
#define NO_MATCH "the email address or the password is wrong"

/* Clients lower only ASCII letters before they hash an address. */
const char *account_tidy_email(struct arena *arena, const char *typed)
{
    return g_strstrip(arena_own(arena, g_ascii_strdown(typed, -1), g_free));
}

static bool set_email(struct arena *arena, struct user *user, const char *typed, GError **error)
{
    const char *email = account_tidy_email(arena, typed);

    if (strlen(email) > USER_TEXT_MAX_BYTES || !g_utf8_validate(email, -1, NULL) ||
        !g_regex_match_simple("^[^@<>,;\\p{Z}\\p{C}]+@[^@<>,;\\p{Z}\\p{C}]+$", email, 0, 0))
        return account_refuse(error, ACCOUNT_BAD_ADDRESS,
                              "\"%.300s\" is not an email address such as name@example.org", typed);
    user->email = email;
    user->account.email_hash = password_md5(arena, email, "");
    return true;
}

bool account_set_name(struct arena *arena, struct user *user, const char *typed, GError **error)
{
    const char *name = g_strstrip(arena_text(arena, typed));

    if (!*name || strlen(name) > USER_TEXT_MAX_BYTES || !text_is_one_line(name))
        return account_refuse(error, ACCOUNT_BAD_NAME, "a name is one line of 1 to %d bytes",
                              USER_TEXT_MAX_BYTES);
    user->account.name = name;
    return true;
}

bool account_check_venue(const char *venue, GError **error)
{
    return venue_is_name(venue) ||
           account_refuse(error, ACCOUNT_BAD_VENUE, "a venue is " VENUE_RULE ", such as home");
}

const char *account_public_cpid(struct arena *arena, const struct user *user)
{
    return password_md5(arena, user->account.cross_project_id, user->email);
}

bool account_draft(struct arena *arena, const char *email, struct user *user_r, GError **error)
{
    struct account *account = &user_r->account;

    *user_r = (struct user){.password = ""};
    *account = (struct account){
        .create_time = clock_now(), .prefs_xml = "", .venue = "", .global_prefs_xml = ""};
    if (!set_email(arena, user_r, email, error))
        return false;
    account->name = arena_copy(arena, user_r->email, strcspn(user_r->email, "@"));
    return secret_make(arena, SECRET_BYTES, &account->authenticator, error) &&
           secret_make(arena, SECRET_BYTES, &account->cross_project_id, error);
}

/* One transaction's work on an account. */
struct errand {
    struct arena *arena;
    int64_t id;
    struct user *user;
    const char *password; /* the new one as it is stored, or NULL */
    struct access_change change;
};

static void derive_keys(struct arena *arena, struct user *user)
{
    struct credentials credentials =
        password_credentials(arena, user->account.id, user->account.authenticator, user->password);

    user->weak_key = credentials.weak_key;
    user->account.feed_token = credentials.feed_token;
}

/* The database's unique key settles a race for an address. */
static bool run_errand(struct db *db, bool (*work)(struct db *, void *, GError **),
                       struct errand *errand, GError **error)
{
    const char *passwd_hash = errand->change.passwd_hash;
    g_autoptr(GError) failure = NULL;

    if (passwd_hash && !(errand->password = password_protect(errand->arena, passwd_hash, error)))
        return false;
    if (db_transact(db, work, errand, &failure))
        return true;
    if (error_is(failure, ERROR_DB_CONFLICT))
        return account_refuse(error, ACCOUNT_ADDRESS_TAKEN, "%s already has an account",
                              errand->user->email);
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static bool store_new(struct db *db, void *context, GError **error)
{
    const struct errand *errand = context;

    if (!db_user_add(db, errand->user, error))
        return false;
    errand->user->password = errand->password ? errand->password : "";
    derive_keys(errand->arena, errand->user);
    db_user_update_access(db, errand->user);
    return true;
}

bool account_create(struct db *db, struct arena *arena, struct user *user, const char *passwd_hash,
                    GError **error)
{
    struct errand errand = {arena, .user = user, .change.passwd_hash = passwd_hash};

    return run_errand(db, store_new, &errand, error);
}

/* An admin's key lies on every computer that is attached with it, so it opens no admin's page. */
static bool is_key_as_password(struct arena *arena, const struct user *user,
                               const char *passwd_hash)
{
    const char *expected = password_md5(arena, user->account.authenticator, user->email);

    return !user->admin && secret_equal(passwd_hash, expected);
}

/* Brings a password that came from upstream up to date. Its keys stay. */
static bool rehash(struct db *db, struct arena *arena, struct user *user, const char *passwd_hash,
                   GError **error)
{
    const char *password = password_protect(arena, passwd_hash, error);

    if (!password || !db_user_rehash(db, user, password, error))
        return false;
    user->password = password;
    return true;
}

bool account_sign_in(struct db *db, struct arena *arena, const char *email, const char *passwd_hash,
                     struct user *user_r, GError **error)
{
    if (!db_user_read(db, arena, account_tidy_email(arena, email), 0, user_r, error))
        return false;
    bool matches = password_matches(user_r->account.id ? user_r->password : "", passwd_hash);

    if (!user_r->account.id)
        return account_refuse(error, ACCOUNT_UNKNOWN, NO_MATCH);
    if (!matches && !is_key_as_password(arena, user_r, passwd_hash))
        return account_refuse(error, ACCOUNT_WRONG_PASSWORD, NO_MATCH);
    if (user_r->account.banned)
        return account_refuse(error, ACCOUNT_BANNED, ACCOUNT_BANNED_TEXT);
    return !matches || !password_is_outdated(user_r->password) ||
           rehash(db, arena, user_r, passwd_hash, error);
}

bool account_check_unchanged(const struct user *locked, const struct user *checked, GError **error)
{
    return (locked->account.id && !locked->account.banned && locked->admin == checked->admin &&
            g_str_equal(locked->password, checked->password) &&
            g_str_equal(locked->account.authenticator, checked->account.authenticator)) ||
           account_refuse(error, ACCOUNT_CHANGED, "the account has just been changed; try again");
}

static bool lock_account(struct db *db, const struct errand *errand, GError **error)
{
    const struct user *checked = errand->change.checked;

    return db_user_find(db, errand->arena, "", errand->id, errand->user, error) &&
           (errand->user->account.id ||
            account_refuse(error, ACCOUNT_UNKNOWN, "there is no such account")) &&
           (!checked || account_check_unchanged(errand->user, checked, error));
}

static bool change_email(const struct errand *errand, GError **error)
{
    struct user *user = errand->user;
    const char *typed = errand->change.email;

    if (!typed || g_str_equal(account_tidy_email(errand->arena, typed), user->email))
        return true;
    if (*user->password && !errand->password)
        return account_refuse(error, ACCOUNT_BAD_PASSWORD,
                              "a new address needs the password again, whose hash depends on it");
    return set_email(errand->arena, user, typed, error);
}

/* What the statistics show of it in fact. */
static enum listing listing_of(const struct user *user)
{
    return user->account.credit.total > 0 && !user->account.banned ? user->listing : LISTING_NONE;
}

static bool store_change(struct db *db, void *context, GError **error)
{
    const struct errand *errand = context;
    const struct access_change *change = &errand->change;
    struct user *user = errand->user;

    if (!lock_account(db, errand, error))
        return false;
    enum listing old_listing = listing_of(user);

    if ((change->edit && !change->edit(user, change->context, error)) ||
        !change_email(errand, error) ||
        (change->new_key &&
         !secret_make(errand->arena, SECRET_BYTES, &user->account.authenticator, error)))
        return false;
    if (errand->password)
        user->password = errand->password;
    if (errand->password || change->new_key)
        derive_keys(errand->arena, user);
    user->account.banned = change->ban || (user->account.banned && !change->unban);
    user->admin = change->make_admin || (user->admin && !change->unmake_admin);
    db_user_update(db, user);
    db_user_update_access(db, user);
    if (errand->password || change->new_key || change->ban || change->make_admin)
        db_sessions_end(db, errand->id);
    if (listing_of(user) > old_listing)
        db_statistics_withdraw(db, clock_now());
    return true;
}

bool account_change(struct db *db, struct arena *arena, int64_t id, struct access_change change,
                    struct user *user_r, GError **error)
{
    struct errand errand = {arena, id, user_r, .change = change};

    return run_errand(db, store_change, &errand, error) &&
           (!change.ban || erase_held_tasks(db, id, error));
}

static bool store_deletion(struct db *db, void *context, GError **error)
{
    const struct errand *errand = context;
    struct arena *arena = errand->arena;
    const struct user *user = errand->user;
    HostIdentities hosts;

    if (!lock_account(db, errand, error) || !db_account_hosts(db, arena, errand->id, &hosts, error))
        return false;
    LIST_EACH (host, hosts)
        host->cpid =
            listing_of(user) == LISTING_ALL ? password_md5(arena, host->cpid, user->email) : "";
    db_deletion_begin(db, (struct deletion){errand->id, clock_now()},
                      listing_of(user) == LISTING_NONE ? "" : account_public_cpid(arena, user),
                      hosts);
    db_sessions_end(db, errand->id);
    if (listing_of(user) != LISTING_NONE)
        db_statistics_withdraw(db, clock_now());
    return true;
}

bool account_delete(struct db *db, int64_t id, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    struct user user;

    return db_transact(db, store_deletion, &(struct errand){arena, id, .user = &user}, error);
}
