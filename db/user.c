#include "db/user.h"

#include "db/sql.h"

#define SELECT_USERS                                                                               \
    "SELECT id, email, name, authenticator, create_time, prefs, credit, credit_average, "          \
    "credit_time, (SELECT COUNT(*) FROM host_profile WHERE account_id = account.id) FROM account "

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
    user_r->hosts = sql_int64(rows);
}

bool db_user_add(struct db *db, struct user *user, GError **error)
{
    struct account *account = &user->account;
    g_autoptr(SqlRows) added =
        sql_query(db, error,
                  "INSERT INTO account (email, email_hash, name, authenticator, cross_project_id, "
                  "create_time, prefs) VALUES (%s, %s, %s, %s, %s, %ld, %s)",
                  user->email, account->email_hash, account->name, account->authenticator,
                  account->cross_project_id, account->create_time, account->prefs_xml);

    if (added)
        account->id = sql_rows_insert_id(added);
    return added;
}

bool db_user_find(struct db *db, struct arena *arena, const char *email, int64_t id,
                  struct user *user_r, GError **error)
{
    g_autoptr(SqlRows) rows =
        id ? sql_query(db, error, SELECT_USERS "WHERE id = %ld FOR UPDATE", id)
           : sql_query(db, error, SELECT_USERS "WHERE email = %s FOR UPDATE", email);

    *user_r = (struct user){0};
    if (rows && sql_next(rows))
        read_user(rows, arena, user_r);
    return rows;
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
    sql_add(db, "UPDATE account SET name = %s, prefs = %s WHERE id = %ld", user->account.name,
            user->account.prefs_xml, user->account.id);
}
