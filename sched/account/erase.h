/* Clears away what a deleted account leaves, in short transactions that hold up no request.
 *
 * A sweep may stop anywhere and be run again. Results keep the numbers of their host and account,
 * which quorums count by and which now name nobody. */
#pragma once

#include "db/erase.h"

/* Ends the tasks on the account's hosts as lost, so that other hosts get their jobs. */
bool erase_held_tasks(struct db *db, int64_t account_id, GError **error);

/* The same, and removes its hosts, their stderr and trickles, and its votes. If the service is
 * stopping, it returns early and leaves the sweep due. After a failure, roll back. */
bool erase_sweep(struct db *db, struct deletion deletion, GError **error);
