#include "rpc/round.h"

#include "base/bell.h"
#include "base/crash_point.h"
#include "base/layout.h"

/* Each retry after a stale claim has cleared at least one, so these run out only when a great many
 * copies have left the database behind the feeder's back. */
#define STALE_CLAIM_RETRIES 1000
#define BUSY_RETRIES 3

struct round {
    struct desk *desk;
    struct call *const *calls;
    size_t count;
    Visits visits; /* of the last attempt; those admitted */
    size_t stale_claims;
};

static bool makes_events(const struct visit *visit)
{
    LIST_EACH (assignment, visit->reply.assignments)
        if (assignment->offer->version->app->quorum > 1)
            return true;
    return visit->results.count > 0;
}

static bool decide_and_commit(struct round *round, GError **error)
{
    struct desk *desk = round->desk;

    round->visits.count = 0;
    if (!desk_prepare(desk, error))
        return false;
    for (size_t i = 0; i < round->count; i++) {
        struct call *call = round->calls[i];

        call->visit = round->visits.items[round->visits.count++] =
            desk_new_visit(desk, call->arena, call->request);
    }
    db_begin(desk->db);
    if (!desk_admit(desk, &round->visits, error))
        return false;
    LIST_EACH (visit, round->visits)
        if (!desk_decide(desk, *visit, error))
            return false;
    crash_point("after-claim");
    desk_store(desk, &round->visits);
    if (!db_send(desk->db, error))
        return false;
    crash_point("before-commit");
    if (!db_commit(desk->db, error))
        return false;
    crash_point("after-commit");
    return true;
}

static void note_unfit_claim(int64_t task_id, int64_t account_id, void *context)
{
    struct round *round = context;

    round->stale_claims++;
    if (account_id)
        stock_bar(round->desk->stock, task_id, account_id);
    else
        stock_drop(round->desk->stock, task_id);
}

static bool attempt(struct round *round, GError **error)
{
    struct desk *desk = round->desk;
    bool committed = decide_and_commit(round, error);

    round->stale_claims = 0;
    if (!committed)
        db_rollback(desk->db);
    if (error_is(*error, ERROR_DB_CONFLICT) &&
        !db_visits_check_claims(desk->db, &round->visits, note_unfit_claim, round, NULL))
        db_rollback(desk->db);
    desk_settle(desk, committed);
    return committed;
}

/* Trying again is safe even if a commit went through and only its answer was lost: the reports are
 * then known, and the tasks count as lost and are sent again. */
static bool serve_together(struct round *round, GError **error)
{
    int stale_retries = STALE_CLAIM_RETRIES, busy_retries = BUSY_RETRIES, reconnects = 1;

    while (!attempt(round, error)) {
        bool again = round->stale_claims > 0 ? stale_retries-- > 0
                     : error_is(*error, ERROR_DB_DOWN)
                         ? reconnects-- > 0
                         : error_is(*error, ERROR_DB_BUSY) && busy_retries-- > 0;
        if (!again)
            return false;
        g_clear_error(error);
    }
    LIST_EACH (visit, round->visits) {
        if (makes_events(*visit)) {
            bell_ring(PATH_LIFECYCLE_BELL);
            break;
        }
    }
    return true;
}

static void fail_calls(struct call *const *calls, size_t count, const GError *error)
{
    for (size_t i = 0; i < count; i++) {
        calls[i]->visit = NULL;
        calls[i]->error = g_error_copy(error);
    }
}

void round_serve(struct desk *desk, struct call *const *calls, size_t count)
{
    g_autofree struct visit **visits = g_new(struct visit *, count);
    g_autoptr(GError) error = NULL;

    if (serve_together(&(struct round){desk, calls, count, {visits, 0}, 0}, &error))
        return;
    if (count == 1) {
        fail_calls(calls, 1, error);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        if (error_is(error, ERROR_DB_DOWN)) {
            fail_calls(calls + i, count - i, error);
            return;
        }
        g_clear_error(&error);
        if (!serve_together(&(struct round){desk, calls + i, 1, {visits, 0}, 0}, &error))
            fail_calls(calls + i, 1, error);
    }
}
