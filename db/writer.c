#include "db/writer.h"

#include <mysqld_error.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(MYSQL_RES, mysql_free_result)

static bool fail_session(MYSQL *mysql, GError **error)
{
    return fail(error, ERROR_DB_DOWN, "%s", mysql_error(mysql));
}

/* Adds the rows of a query that gives names and values. */
static bool learn(MYSQL *mysql, const char *query, GHashTable *facts)
{
    g_autoptr(MYSQL_RES) rows = mysql_query(mysql, query) == 0 ? mysql_store_result(mysql) : NULL;

    for (MYSQL_ROW row; rows && (row = mysql_fetch_row(rows));)
        g_hash_table_insert(facts, g_strdup(row[0]), g_strdup(row[1]));
    return rows != NULL;
}

static const char *fact(GHashTable *facts, const char *name)
{
    const char *value = g_hash_table_lookup(facts, name);

    return value ? value : "";
}

static bool learn_membership(MYSQL *mysql, GHashTable *facts)
{
    return learn(mysql,
                 "SHOW GLOBAL STATUS WHERE Variable_name IN ('wsrep_provider_name', 'wsrep_ready', "
                 "'wsrep_cluster_status', 'wsrep_incoming_addresses', 'wsrep_local_index')",
                 facts);
}

/* This server's entry among the members, or NULL unless it has one that no other shares. */
static const char *own_address(char **members, GHashTable *facts)
{
    guint64 index = g_ascii_strtoull(fact(facts, "wsrep_local_index"), NULL, 10);

    if (index >= g_strv_length(members) || !*members[index])
        return NULL;
    for (guint i = 0; members[i]; i++)
        if (i != index && g_str_equal(members[i], members[index]))
            return NULL;
    return members[index];
}

static bool take_over(MYSQL *mysql, const char *address, const char *term, GError **error)
{
    g_autofree char *escaped = g_malloc(2 * strlen(address) + 1);

    mysql_escape_string(escaped, address, strlen(address));
    g_autofree char *statement =
        g_strdup_printf("UPDATE writer SET address = '%s', term = term + 1 WHERE term = %ld",
                        escaped, g_ascii_strtoll(term, NULL, 10));

    if (mysql_query(mysql, statement) != 0)
        return fail_session(mysql, error);
    return mysql_affected_rows(mysql) == 1 ||
           fail(error, ERROR_DB_DOWN, "the cluster's writer has just changed");
}

static bool confirm_member(MYSQL *mysql, GHashTable *facts, GError **error)
{
    if (!g_str_equal(fact(facts, "wsrep_cluster_status"), "Primary") ||
        !g_str_equal(fact(facts, "wsrep_ready"), "ON"))
        return fail(error, ERROR_DB_DOWN, "it is not with a majority of its cluster");
    /* From now on each read waits for all that the cluster has committed, or fails. */
    if (mysql_query(mysql, "SET wsrep_sync_wait = 1") != 0)
        return fail_session(mysql, error);
    /* Until the first migration has run there is no writer to agree on. */
    if (!learn(mysql, "SELECT 'writer', address FROM writer UNION SELECT 'term', term FROM writer",
               facts))
        return mysql_errno(mysql) == ER_NO_SUCH_TABLE || fail_session(mysql, error);
    /* Read after the writer, so that one who has only just joined does not seem to have left. */
    if (!learn_membership(mysql, facts))
        return fail_session(mysql, error);
    g_auto(GStrv) members = g_strsplit(fact(facts, "wsrep_incoming_addresses"), ",", -1);
    const char *address = own_address(members, facts), *writer = fact(facts, "writer");

    if (!address)
        return fail(error, ERROR_DB_DOWN, "it needs a wsrep_node_incoming_address of its own");
    if (g_str_equal(address, writer))
        return true;
    if (*writer && g_strv_contains((const char *const *)members, writer))
        return fail(error, ERROR_DB_DOWN, "the cluster's writer is %s", writer);
    return take_over(mysql, address, fact(facts, "term"), error);
}

bool db_writer_confirm(MYSQL *mysql, bool *in_cluster_r, GError **error)
{
    g_autoptr(GHashTable) facts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

    if (!learn(mysql, "SHOW GLOBAL VARIABLES LIKE 'read_only'", facts) ||
        !learn_membership(mysql, facts))
        return fail_session(mysql, error);
    if (!g_str_equal(fact(facts, "read_only"), "OFF"))
        return fail(error, ERROR_DB_DOWN, "it is read-only");
    *in_cluster_r = *fact(facts, "wsrep_provider_name") != '\0';
    return !*in_cluster_r || confirm_member(mysql, facts, error);
}
