/* Finding and removing tasks whose time has run out. */
#pragma once

#include "db/ids.h"
#include "model/task.h"

typedef LIST(struct task) HeldTasks;

/* Some hosts whose check_time has come, in order of id. They are not locked. */
bool db_hosts_due(struct db *db, struct arena *arena, int64_t now, int limit, Ids *host_ids_r,
                  GError **error);

/* Locks the hosts, and gives all their tasks in order of host. */
bool db_hosts_lock_tasks(struct db *db, struct arena *arena, Ids host_ids, HeldTasks *tasks_r,
                         GError **error);

/* Each only queues its statements. The first is for overdue tasks, which have a result already. */
void db_tasks_forget(struct db *db, Ids task_ids);
void db_host_set_check_time(struct db *db, int64_t host_id, int64_t check_time);
