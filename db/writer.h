/* Whether a server is the one to write to. Only db/server.c includes this.
 *
 * Row locks hold only within one member of a Galera cluster, so all sessions must use the same one.
 * The table `writer` names it. When that member has left the cluster, the first session to notice
 * puts its own member there, and certification picks one of any that try at once. A member that
 * comes back does not take over again. */
#pragma once

#include "base/error.h"

#include <mysql.h>

/* For a session outside any transaction. The error says why the server will not do. */
bool db_writer_confirm(MYSQL *mysql, bool *in_cluster_r, GError **error);
