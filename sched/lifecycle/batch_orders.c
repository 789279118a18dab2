/* Carries out cancels and retries, a bounded stretch of jobs at a time. */
#include "db/job_record.h"
#include "lifecycle/commit.h"
#include "lifecycle/duties.h"
#include "policy/job_state.h"

#define JOBS_AT_ONCE 2700

/* The next ids to go through. Returns where to go on after them, or 0 if they are the last. */
static int64_t next_stretch(JobRanges ranges, int64_t from, struct job_range *stretch_r)
{
    *stretch_r = (struct job_range){0};
    LIST_EACH (range, ranges) {
        if (range->last < from)
            continue;
        stretch_r->first = MAX(from, range->first);
        stretch_r->last = stretch_r->first + JOBS_AT_ONCE - 1;
        return stretch_r->last < ranges.items[ranges.count - 1].last ? stretch_r->last + 1 : 0;
    }
    return 0;
}

static bool advance_order(const struct round *round, const struct batch_order *order,
                          GError **error)
{
    struct commit commit = {.order = order};
    bool cancel = order->action == BATCH_CANCEL;
    struct batch batch = {0};
    struct job_range stretch;
    JobRanges ranges;

    if (!db_batch_state_load(round->db, round->arena, order->batch_id, false, &batch, error) ||
        !db_batch_job_ranges(round->db, round->arena, batch.id, &ranges, error))
        return false;
    if (!(commit.app = catalog_app(round->catalog, batch.app_id)))
        return fail(error, ERROR_DB_CONFLICT, "batch %s is newer than the catalog", batch.name);
    commit.next_job_id = next_stretch(ranges, order->next_job_id, &stretch);
    if (!db_jobs_read_range(round->db, round->arena, batch.id, stretch,
                            cancel ? JOB_OPEN : JOB_FAILED, &commit.jobs, error))
        return false;
    LIST_EACH (job, commit.jobs)
        (cancel ? job_cancel : job_retry)(round->arena, job);
    return commit_jobs(round, &commit, error);
}

bool batch_orders(struct round *round, GError **error)
{
    BatchOrders orders;

    if (!db_batch_orders_read(round->db, round->arena, &orders, error))
        return false;
    LIST_EACH (order, orders)
        if (!advance_order(round, order, error))
            return false;
    round->again = orders.count > 0;
    return true;
}
