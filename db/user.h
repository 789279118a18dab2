/* Accounts as the admin sees them. */
#pragma once

#include "db/db.h"
#include "model/account.h"

#define USER_TEXT_MAX_BYTES 254
#define USER_PREFS_MAX_BYTES 8000

/* account.prefs is not filled. */
struct user {
    struct account account;
    const char *email; /* in lower case */
    int64_t hosts;
};

typedef LIST(struct user) Users;

/* Sets the id. An address that is taken is an ERROR_DB_CONFLICT. */
bool db_user_add(struct db *db, struct user *user, GError **error);

/* The account with this address or this id, locked if in a transaction; the id is 0 if none. */
bool db_user_find(struct db *db, struct arena *arena, const char *email, int64_t id,
                  struct user *user_r, GError **error);

/* In order of id. */
bool db_users_list(struct db *db, struct arena *arena, int64_t after_id, int limit, Users *users_r,
                   GError **error);

/* Queues the storing of its name and preferences. */
void db_user_update(struct db *db, const struct user *user);
