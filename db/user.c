#include "db/user.h"

#include "db/sql.h"

#define SELECT_USERS                                                                               \
    "SELECT id, email, name, authenticator, create_time, prefs, credit, credit_average, "          \
    "credit_time, email_hash, cross_project_id, venue, feed_token, global_prefs, "                 \
    "global_prefs_time, banned, password, weak_key, admin, listing, consent_time, "                \
    "(SELECT COUNT(*) FROM host_profile WHERE account_id = account.id) FROM account "

static void read_user(struct sql_rows *rows, struct arena *arena, struct user *user_r)
{
    struct account *account = &user_r->account;

    account->id = sql_int64(rows);
    user_r->email = sql_text(rows, arena);
    account->name = sql_text(rows, arena);
    account->authenticator = sql_text(rows, arena);
    account->create_time = sql_int64(rows);
    account->prefs_xml = sql_text(rows, arena);
    account->credit.total = sql_real(rows);
    account->credit.average = sql_real(rows);
    account->credit.average_time = sql_int64(rows);
    account->email_hash = sql_text(rows, arena);
    account->cross_project_id = sql_text(rows, arena);
    account->venue = sql_text(rows, arena);
    account->feed_token = sql_text(rows, arena);
    account->global_prefs_xml = sql_text(rows, arena);
    account->global_prefs_time = sql_int64(rows);
    account->banned = sql_int(rows);
    user_r->password = sql_text(rows, arena);
    user_r->weak_key = sql_text(rows, arena);
    user_r->admin = sql_int(rows);
    user_r->listing = (enum listing)sql_int(rows);
    user_r->consent_time = sql_int64(rows);
    user_r->hosts = sql_int64(rows);
}

bool db_user_add(struct db *db, struct user *user, GError **error)
{
    struct account *account = &user->account;
    g_autoptr(SqlRows) added =
        sql_query(db, error,
                  "INSERT INTO account (email, email_hash, name, authenticator, cross_project_id, "
                  "create_time, prefs, listing, consent_time) "
                  "VALUES (%s, %s, %s, %s, %s, %ld, %s, %d, %ld)",
                  user->email, account->email_hash, account->name, account->authenticator,
                  account->cross_project_id, account->create_time, account->prefs_xml,
                  user->listing, user->consent_time);

    if (added)
        account->id = sql_rows_insert_id(added);
    return added;
}

/* Takes over rows, which is NULL if the query failed. */
static bool read_one(struct sql_rows *rows, struct arena *arena, struct user *user_r)
{
    g_autoptr(SqlRows) owned = rows;

    *user_r = (struct user){0};
    if (owned && sql_next(owned))
        read_user(owned, arena, user_r);
    return owned;
}

bool db_user_read(struct db *db, struct arena *arena, const char *email, int64_t id,
                  struct user *user_r, GError **error)
{
    return read_one(id ? sql_query(db, error, SELECT_USERS "WHERE id = %ld", id)
                       : sql_query(db, error, SELECT_USERS "WHERE email = %s", email),
                    arena, user_r);
}

bool db_user_find(struct db *db, struct arena *arena, const char *email, int64_t id,
                  struct user *user_r, GError **error)
{
    return read_one(id ? sql_query(db, error, SELECT_USERS "WHERE id = %ld FOR UPDATE", id)
                       : sql_query(db, error, SELECT_USERS "WHERE email = %s FOR UPDATE", email),
                    arena, user_r);
}

bool db_user_read_by_key(struct db *db, struct arena *arena, const char *key, struct user *user_r,
                         GError **error)
{
    return read_one(
        sql_query(db, error, SELECT_USERS "WHERE key_digest = UNHEX(SHA2(%s, 256))", key), arena,
        user_r);
}

bool db_users_list(struct db *db, struct arena *arena, int64_t after_id, int limit, Users *users_r,
                   GError **error)
{
    g_autoptr(SqlRows) rows =
        sql_query(db, error, SELECT_USERS "WHERE id > %ld ORDER BY id LIMIT %d", after_id, limit);

    *users_r = (Users){0};
    while (rows && sql_next(rows))
        read_user(rows, arena, LIST_ADD(arena, *users_r));
    return rows;
}

void db_user_update(struct db *db, const struct user *user)
{
    const struct account *account = &user->account;

    sql_add(db,
            "UPDATE account SET name = %s, prefs = %s, global_prefs = %s, global_prefs_time = %ld, "
            "venue = %s, listing = %d, consent_time = %ld WHERE id = %ld",
            account->name, account->prefs_xml, account->global_prefs_xml,
            account->global_prefs_time, account->venue, user->listing, user->consent_time,
            account->id);
}

void db_user_update_access(struct db *db, const struct user *user)
{
    const struct account *account = &user->account;

    sql_add(db,
            "UPDATE account SET email = %s, email_hash = %s, password = %s, authenticator = %s, "
            "weak_key = %s, feed_token = %s, banned = %d, admin = %d WHERE id = %ld",
            user->email, account->email_hash, user->password, account->authenticator,
            user->weak_key, account->feed_token, account->banned, user->admin, account->id);
}

bool db_user_rehash(struct db *db, const struct user *user, const char *password, GError **error)
{
    sql_add(db, "UPDATE account SET password = %s WHERE id = %ld AND password = %s", password,
            user->account.id, user->password);
    return db_send(db, error);
}

bool db_user_set_host_venue(struct db *db, int64_t account_id, int64_t host_id, const char *venue,
                            bool *found_r, GError **error)
{
    g_autoptr(SqlRows) changed =
        sql_query(db, error, "UPDATE host SET venue = %s WHERE id = %ld AND account_id = %ld",
                  venue, host_id, account_id);

    *found_r = changed && sql_rows_matched(changed) > 0;
    return changed;
}
