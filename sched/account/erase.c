#include "account/erase.h"

#include "base/clock.h"
#include "base/service.h"
#include "db/expiry.h"
#include "db/job_record.h"
#include "db/task.h"

#define HOSTS_AT_ONCE 100
/* A request that was under way at the deletion can still add a host, which a second sweep finds. */
#define SECOND_SWEEP_SECONDS 300
#define LISTED_AS_DELETED_SECONDS ((int64_t)60 * DAY)

static bool end_tasks(struct db *db, void *host_ids, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    LIST(const struct result *) results = {0};
    Replicas released = {0};
    HeldTasks tasks;

    if (!db_hosts_lock_tasks(db, arena, *(const Ids *)host_ids, &tasks, error))
        return false;
    LIST_EACH (task, tasks) {
        struct result *result = arena_make(arena, struct result, 1);

        *result = (struct result){.task = *task, .outcome = OUTCOME_LOST};
        *LIST_ADD(arena, results) = result;
        /* An overdue task goes without an event, at which the life cycle would do this. */
        if (task->flags == TASK_OVERDUE)
            *LIST_ADD(arena, released) = (struct replica){task_job_id(task->id), task->account_id};
    }
    db_replicas_release(db, released);
    db_tasks_end(db, results.items, results.count, clock_now());
    return true;
}

static bool end_tasks_of(struct db *db, struct arena *arena, HostIdentities hosts, GError **error)
{
    for (size_t next = 0; next < hosts.count;) {
        Ids ids = {0};

        while (next < hosts.count && ids.count < HOSTS_AT_ONCE)
            *LIST_ADD(arena, ids) = hosts.items[next++].id;
        if (!db_transact(db, end_tasks, &ids, error))
            return false;
    }
    return true;
}

bool erase_held_tasks(struct db *db, int64_t account_id, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    HostIdentities hosts;

    return db_account_hosts(db, arena, account_id, &hosts, error) &&
           end_tasks_of(db, arena, hosts, error);
}

static int64_t next_sweep_time(struct deletion deletion, int64_t started)
{
    if (started < deletion.time + SECOND_SWEEP_SECONDS)
        return deletion.time + SECOND_SWEEP_SECONDS;
    return started < deletion.time + LISTED_AS_DELETED_SECONDS
               ? deletion.time + LISTED_AS_DELETED_SECONDS
               : 0;
}

bool erase_sweep(struct db *db, struct deletion deletion, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    int64_t next_time = next_sweep_time(deletion, clock_now());
    HostIdentities hosts;

    if (!db_account_hosts(db, arena, deletion.account_id, &hosts, error) ||
        !end_tasks_of(db, arena, hosts, error))
        return false;
    LIST_EACH (host, hosts) {
        for (struct result_cursor cursor = {0}; !cursor.finished;) {
            if (service_stopping())
                return true;
            if (!db_host_erase_stderr(db, host->id, &cursor, error))
                return false;
        }
        if (!db_host_erase(db, host->id, error))
            return false;
    }
    return db_deletion_swept(db, deletion.account_id, next_time, error);
}
