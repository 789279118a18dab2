/* Removing what a deleted account leaves behind. See account/erase.h. */
#pragma once

#include "db/ids.h"

struct host_identity {
    int64_t id;
    const char *cpid;
};

typedef LIST(struct host_identity) HostIdentities;

/* In order of id. */
bool db_account_hosts(struct db *db, struct arena *arena, int64_t account_id,
                      HostIdentities *hosts_r, GError **error);

struct deletion {
    int64_t account_id, time;
};

/* Queues the removal of the account's row and notices, and lists it and its hosts as deleted.
 * The cpids are the public ones. */
void db_deletion_begin(struct db *db, struct deletion deletion, const char *cpid,
                       HostIdentities hosts);

/* One whose sweep is due, and whose id no restore or import has used again. Its account_id is 0 if
 * there is none. */
bool db_deletion_due(struct db *db, int64_t now, struct deletion *deletion_r, GError **error);

/* A place among one host's results. Zeroed, it is before the first. */
struct result_cursor {
    int64_t end_time, task_id;
    bool finished;
};

/* Each of the following is a transaction of its own. */

/* Empties the stderr of the next few results. */
bool db_host_erase_stderr(struct db *db, int64_t host_id, struct result_cursor *cursor,
                          GError **error);

/* Removes a host that holds no tasks, and every row that describes it. */
bool db_host_erase(struct db *db, int64_t host_id, GError **error);

/* Removes the account's votes on CPU budgets, and sets the time of its next sweep. With a time of
 * 0, removes the last record of it. */
bool db_deletion_swept(struct db *db, int64_t account_id, int64_t next_time, GError **error);
