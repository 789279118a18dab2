#include "db/withdraw.h"

#include "base/order.h"
#include "db/sql.h"

static int compare_queues(const struct withdrawal *a, const struct withdrawal *b)
{
    return a->batch_id != b->batch_id ? compare_int64(a->batch_id, b->batch_id)
                                      : compare_int64(a->kind, b->kind);
}

static int by_queue_then_task(const void *left, const void *right)
{
    const struct withdrawal *a = left, *b = right;
    int order = compare_queues(a, b);

    return order ? order : compare_int64(a->task_id, b->task_id);
}

/* A batch has few queues of one kind, so each is tried. */
static bool withdraw_alike(struct db *db, const struct withdrawal *copies, size_t count,
                           GError **error)
{
    g_autoptr(SqlRows) queues =
        sql_query(db, error, "SELECT id FROM queue WHERE batch_id = %ld AND kind = %d ORDER BY id",
                  copies->batch_id, copies->kind);

    while (queues && sql_next(queues)) {
        sql_list(db,
                 "DELETE ready FROM ready FORCE INDEX (PRIMARY) "
                 "WHERE queue_id = %ld AND task_id IN ({,})",
                 sql_int64(queues));
        for (size_t i = 0; i < count; i++)
            sql_item(db, "%ld", copies[i].task_id);
    }
    return queues != NULL;
}

bool db_ready_withdraw(struct db *db, Withdrawals copies, GError **error)
{
    LIST_SORT(copies, by_queue_then_task);
    for (size_t start = 0, end = 1; start < copies.count; end++) {
        if (end < copies.count && compare_queues(&copies.items[start], &copies.items[end]) == 0)
            continue;
        if (!withdraw_alike(db, copies.items + start, end - start, error))
            return false;
        start = end;
    }
    return true;
}
