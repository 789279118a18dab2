#include "db/server.h"

#include "base/arena.h"
#include "base/layout.h"

#include <errmsg.h>
#include <mysqld_error.h>

#define CONNECT_SECONDS 5

/* Escaping relies on the first two: bytes as they are, and backslashes in force. Every list of
 * values is looked up by an index, so the optimizer need not probe it first for each value. */
#define SESSION_VARIABLES                                                                          \
    "SET NAMES binary, sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', autocommit = 1, "    \
    "innodb_lock_wait_timeout = %d, wait_timeout = 31536000, eq_range_index_dive_limit = 1"

struct db_server {
    struct arena *arena;
    const char *socket, *host, *name, *user, *password;
    unsigned port;
};

struct db_server *db_server_new(const struct settings *settings, const char *dir)
{
    struct arena *arena = arena_new();
    struct db_server *server = arena_make(arena, struct db_server, 1);
    bool own = !*settings->database.socket && !*settings->database.host;

    server->arena = arena;
    server->socket = own ? arena_printf(arena, "%s/" PATH_DB_SOCKET, dir)
                         : arena_text(arena, settings->database.socket);
    server->host = arena_text(arena, settings->database.host);
    server->port = (unsigned)settings->database.port;
    server->name = arena_text(arena, settings->database.name);
    server->user = arena_text(arena, settings->database.user);
    server->password = arena_text(arena, settings->database.password);
    return server;
}

void db_server_free(struct db_server *server)
{
    arena_free(server->arena);
}

static enum tender_error kind_of(unsigned code)
{
    if ((code >= CR_MIN_ERROR && code <= CR_MAX_ERROR) || code == ER_SERVER_SHUTDOWN ||
        code == ER_CONNECTION_KILLED)
        return ERROR_DB_DOWN;
    if (code == ER_LOCK_DEADLOCK || code == ER_LOCK_WAIT_TIMEOUT)
        return ERROR_DB_BUSY;
    return code == ER_DUP_ENTRY ? ERROR_DB_CONFLICT : ERROR_DB;
}

static void fail_unreachable(MYSQL *mysql, GError **error)
{
    fail(error, ERROR_DB_DOWN, "the database cannot be reached: %s", mysql_error(mysql));
}

enum tender_error db_server_explain(MYSQL *mysql, GError **error)
{
    enum tender_error kind = kind_of(mysql_errno(mysql));

    if (kind == ERROR_DB_DOWN)
        fail_unreachable(mysql, error);
    else
        fail(error, kind, "database error %u: %s", mysql_errno(mysql), mysql_error(mysql));
    return kind;
}

static const char *or_null(const char *text)
{
    return *text ? text : NULL;
}

MYSQL *db_server_connect(struct db_server *server, struct db_patience patience, GError **error)
{
    g_autofree char *variables = g_strdup_printf(SESSION_VARIABLES, patience.lock_seconds);
    unsigned answer_seconds = (unsigned)patience.answer_seconds;
    MYSQL *mysql = mysql_init(NULL);

    mysql_options(mysql, MYSQL_OPT_CONNECT_TIMEOUT, &(unsigned){CONNECT_SECONDS});
    mysql_options(mysql, MYSQL_OPT_READ_TIMEOUT, &answer_seconds);
    mysql_options(mysql, MYSQL_OPT_WRITE_TIMEOUT, &answer_seconds);
    mysql_options(mysql, MYSQL_OPT_LOCAL_INFILE, &(unsigned){0});
    if (mysql_real_connect(mysql, or_null(server->host), server->user, server->password,
                           or_null(server->name), server->port, or_null(server->socket),
                           CLIENT_MULTI_STATEMENTS | CLIENT_FOUND_ROWS) &&
        mysql_query(mysql, variables) == 0 &&
        mysql_query(mysql, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED") == 0)
        return mysql;
    fail_unreachable(mysql, error);
    mysql_close(mysql);
    return NULL;
}
