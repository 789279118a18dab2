/* Tasks as the volunteer who ran them sees them. Strings are in the given arena. */
#pragma once

#include "db/db.h"
#include "model/task.h"

struct own_task {
    int64_t id, host_id, account_id, app_id, version_id, sent_time;
    const char *job_name, *host_name;
    char mark; /* an enum mark */
    double fpops, avg_ncpus;
    int64_t deadline; /* these three are for a task in progress */
    int flags;
    const char *name;
    bool ended; /* the rest is set */
    enum outcome outcome;
    int exit_status;
    int64_t end_time;
    double cpu_seconds, elapsed_seconds, peak_memory_bytes;
    struct span stderr_out; /* only from db_own_task */
};

typedef LIST(struct own_task) OwnTasks;

/* Whose tasks: one host's, or with a host_id of 0 those of all the account's hosts. */
struct task_owner {
    int64_t account_id, host_id;
};

/* Highest id first. */
bool db_own_tasks_held(struct db *db, struct arena *arena, struct task_owner owner, int offset,
                       int limit, OwnTasks *tasks_r, GError **error);

/* Ended tasks are in falling order of these three. */
struct ended_place {
    int64_t end_time, host_id, task_id;
};

/* The next ones after a place. The time taken grows with the number of hosts and of the
 * results before that place, but not with those after it. */
bool db_own_tasks_ended(struct db *db, struct arena *arena, struct task_owner owner,
                        struct ended_place after, int limit, OwnTasks *tasks_r, GError **error);

/* Its id is 0 if there is none, or it has been archived. */
bool db_own_task(struct db *db, struct arena *arena, int64_t id, struct own_task *task_r,
                 GError **error);
