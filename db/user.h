/* Accounts, whole. The rules for making and changing them are in account/. */
#pragma once

#include "db/db.h"
#include "model/account.h"

#define USER_TEXT_MAX_BYTES 254

/* What the published statistics show of an account. The numbers are stored, and a higher one shows
 * less. */
enum listing {
    LISTING_ALL = 0,
    LISTING_NO_HOSTS = 1, /* its name and credit */
    LISTING_NONE = 2,
};

/* account.prefs is not filled. */
struct user {
    struct account account;
    const char *email;    /* in lower case */
    const char *password; /* as it is stored; "" for none */
    const char *weak_key;
    bool admin;
    enum listing listing;
    int64_t consent_time; /* to the terms of use; 0 for never */
    int64_t hosts;
};

typedef LIST(struct user) Users;

/* Sets the id. An address that is taken is an ERROR_DB_CONFLICT. */
bool db_user_add(struct db *db, struct user *user, GError **error);

/* The account with this id or, if that is 0, this address. Its id is 0 if there is none.
 * db_user_find also locks it until the transaction ends. */
bool db_user_read(struct db *db, struct arena *arena, const char *email, int64_t id,
                  struct user *user_r, GError **error);
bool db_user_find(struct db *db, struct arena *arena, const char *email, int64_t id,
                  struct user *user_r, GError **error);

/* The same by its account key, without a lock. A weak key matches nothing. */
bool db_user_read_by_key(struct db *db, struct arena *arena, const char *key, struct user *user_r,
                         GError **error);

/* In order of id. */
bool db_users_list(struct db *db, struct arena *arena, int64_t after_id, int limit, Users *users_r,
                   GError **error);

/* These two queue their statements. The caller has locked the account. */

/* Its name, both kinds of preferences, venue, listing and consent. */
void db_user_update(struct db *db, const struct user *user);

/* Its address, password, keys, and whether it is banned or an admin. */
void db_user_update_access(struct db *db, const struct user *user);

/* Stores another form of the same password, unless the password has changed meanwhile. */
bool db_user_rehash(struct db *db, const struct user *user, const char *password, GError **error);

/* "" means the account's venue. Sets *found_r to whether the account has such a host. */
bool db_user_set_host_venue(struct db *db, int64_t account_id, int64_t host_id, const char *venue,
                            bool *found_r, GError **error);
