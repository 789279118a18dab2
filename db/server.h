/* Reaching the database server, and reading its errors. Only db/db.c includes this. */
#pragma once

#include "base/error.h"
#include "model/settings.h"

#include <mysql.h>

struct db_server;

/* Keeps its own copy of what it needs. dir is the project's folder. */
struct db_server *db_server_new(const struct settings *settings, const char *dir);
void db_server_free(struct db_server *server);

struct db_patience {
    int lock_seconds, answer_seconds;
};

/* A new session, set up as db/sql.h relies on. Returns NULL on failure. */
MYSQL *db_server_connect(struct db_server *server, struct db_patience patience, GError **error);

/* Sets error from the session's last one, and returns its kind. After ERROR_DB_DOWN the session is
 * good only for closing. */
enum tender_error db_server_explain(MYSQL *mysql, GError **error);
