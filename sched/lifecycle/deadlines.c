/* Times out tasks at their deadline, and forgets them once a late report is no longer taken. */
#include "base/bell.h"
#include "base/layout.h"
#include "db/expiry.h"
#include "db/job_record.h"
#include "db/task.h"
#include "lifecycle/duties.h"
#include "lifecycle/penalty.h"

/* Few, because their requests wait while they are locked. */
#define HOSTS_AT_ONCE 100

struct sweep {
    const struct round *round;
    Ids host_ids;
};

struct expiries {
    LIST(const struct result *) results;
    Deeds missed;
    Ids forgotten;
    Replicas released;
};

/* Returns when the task next needs looking at, or INT64_MAX if it is gone. */
static int64_t expire_task(const struct round *round, const struct task *task,
                           struct expiries *expiries)
{
    struct arena *arena = round->arena;
    int64_t last_time = task->deadline + (int64_t)round->catalog->settings.lifecycle.late_seconds;

    if (round->now < task->deadline)
        return task->deadline;
    if (!(task->flags & TASK_OVERDUE)) {
        struct result *result = arena_make(arena, struct result, 1);

        *result = (struct result){.task = *task, .outcome = OUTCOME_TIMED_OUT};
        *LIST_ADD(arena, expiries->results) = result;
        *LIST_ADD(arena, expiries->missed) =
            (struct deed){task->host_id, task->version_id, task->id};
    }
    if (round->now < last_time)
        return last_time;
    *LIST_ADD(arena, expiries->forgotten) = task->id;
    if (!(task->flags & TASK_UNWANTED))
        *LIST_ADD(arena, expiries->released) =
            (struct replica){task_job_id(task->id), task->account_id};
    return INT64_MAX;
}

static bool expire(struct db *db, void *context, GError **error)
{
    const struct sweep *sweep = context;
    const struct round *round = sweep->round;
    struct expiries expiries = {0};
    HeldTasks tasks;
    size_t next = 0;

    if (!db_hosts_lock_tasks(db, round->arena, sweep->host_ids, &tasks, error))
        return false;
    LIST_EACH (host_id, sweep->host_ids) {
        int64_t check_time = INT64_MAX;

        for (; next < tasks.count && tasks.items[next].host_id == *host_id; next++) {
            int64_t task_time = expire_task(round, &tasks.items[next], &expiries);

            check_time = MIN(check_time, task_time);
        }
        db_host_set_check_time(db, *host_id, check_time == INT64_MAX ? 0 : check_time);
    }
    db_replicas_release(db, expiries.released);
    db_tasks_end(db, expiries.results.items, expiries.results.count, round->now);
    db_tasks_forget(db, expiries.forgotten);
    return penalty_apply(round, expiries.missed, false, error);
}

bool deadlines(struct round *round, GError **error)
{
    struct sweep sweep = {.round = round};

    if (!db_hosts_due(round->db, round->arena, round->now, HOSTS_AT_ONCE, &sweep.host_ids, error))
        return false;
    if (sweep.host_ids.count == 0)
        return true;
    if (!db_transact(round->db, expire, &sweep, error))
        return false;
    bell_ring(PATH_LIFECYCLE_BELL);
    round->again = true;
    return true;
}
