/* The rules of accounts, for commands, pages and the XML calls alike. A refusal is an
 * ACCOUNT_ERROR. Strings go in the arena. Whoever calls these decides whether sign-up is open, and
 * limits guesses.
 */
#pragma once

#include "account/password.h"
#include "db/user.h"

/* An address as it is stored and looked up. */
const char *account_tidy_email(struct arena *arena, const char *typed);

/* Changes only *user, for db_user_update to store. */
bool account_set_name(struct arena *arena, struct user *user, const char *typed, GError **error);

/* "" is no venue, and will do. */
bool account_check_venue(const char *venue, GError **error);

/* The id by which statistics sites know one volunteer across projects. */
const char *account_public_cpid(struct arena *arena, const struct user *user);

/* A new account in memory, named after its address. Change its name, prefs_xml, listing,
 * consent_time or admin, and then create it. */
bool account_draft(struct arena *arena, const char *email, struct user *user_r, GError **error);

/* Each of the following is a transaction of its own. */

/* passwd_hash is NULL for an account that has only its key. */
bool account_create(struct db *db, struct arena *arena, struct user *user, const char *passwd_hash,
                    GError **error);

/* ACCOUNT_UNKNOWN and ACCOUNT_WRONG_PASSWORD take equally long and have the same message. Only the
 * right password learns of a ban. Except for admins, the account key also serves as a password. */
bool account_sign_in(struct db *db, struct arena *arena, const char *email, const char *passwd_hash,
                     struct user *user_r, GError **error);

/* Checking a password takes long enough for an admin to reset it meanwhile. So whatever rests on
 * the check compares the account as it was then with the account as it is locked. */
bool account_check_unchanged(const struct user *locked, const struct user *checked, GError **error);

/* What is NULL or false stays. */
struct access_change {
    const struct user *checked; /* for account_check_unchanged, if a volunteer asks */
    const char *passwd_hash;    /* replaces the weak key and feed token too */
    const char *email; /* needs a passwd_hash made with it, if the account has a password */
    bool new_key;      /* replaces all three keys */
    bool ban, unban;   /* a ban also takes back the tasks that its hosts hold */
    bool make_admin, unmake_admin;
    /* If set, is called with the account locked, to make other changes for db_user_update. */
    bool (*edit)(struct user *user, void *context, GError **error);
    void *context;
};

/* Makes all of the change or none, and gives the account as it then is. A new password or key, a
 * ban, or becoming an admin ends the account's sessions. */
bool account_change(struct db *db, struct arena *arena, int64_t id, struct access_change change,
                    struct user *user_r, GError **error);

/* Its address, name, keys and sessions go at once. The life cycle then erases the rest within
 * seconds: see erase.h. */
bool account_delete(struct db *db, int64_t id, GError **error);
