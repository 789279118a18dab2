#include "rpc/desk.h"

#include "base/clock.h"
#include "catalog/load.h"
#include "db/usage.h"
#include "policy/credit.h"

#include <stdlib.h>

/* Charges are stored apart from the requests, so that those do not all queue for a submitter's one
 * row. A crash forgets at most this much of them, and other machines learn of them this late. */
#define SHARE_SYNC_MICROSECONDS G_USEC_PER_SEC

struct desk *desk_new(struct db *db, const char *dir, bool look_only)
{
    struct desk *desk = g_new(struct desk, 1);

    *desk = (struct desk){.db = db,
                          .dir = g_strdup(dir),
                          .look_only = look_only,
                          .stock = stock_new(dir, look_only),
                          .standings = standings_new()};
    return desk;
}

void desk_free(struct desk *desk)
{
    g_clear_pointer(&desk->catalog, catalog_unref);
    g_clear_error(&desk->vote_failure);
    standings_free(desk->standings);
    stock_free(desk->stock);
    g_free(desk->dir);
    g_free(desk);
}

static bool save_charges(struct desk *desk, struct arena *arena, int64_t now, GError **error)
{
    SubmitterUsages charges = {0};

    LIST_EACH (submitter, desk->catalog->submitters) {
        struct standing *standing = standings_get(desk->standings, submitter->id);

        if (charge_total(standing->unsaved) != 0)
            *LIST_ADD(arena, charges) =
                (struct submitter_usage){submitter->id, standing->unsaved, now};
    }
    db_usage_add(desk->db, &charges, desk->catalog->settings.share.half_life_seconds);
    if (!db_send(desk->db, error))
        return false;
    LIST_EACH (saved, charges)
        standings_get(desk->standings, saved->submitter_id)->unsaved = (struct charge){0};
    desk->unsaved_charges = false;
    return true;
}

bool desk_sync_shares(struct desk *desk, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    int64_t now = clock_now();
    SubmitterUsages usages;

    if (!save_charges(desk, arena, now, error) || !db_usage_read(desk->db, arena, &usages, error))
        return false;
    LIST_EACH (submitter, desk->catalog->submitters)
        standings_get(desk->standings, submitter->id)->share = submitter->share;
    LIST_EACH (row, usages) {
        double left = share_decay((double)(now - row->time), &desk->catalog->settings);

        standings_get(desk->standings, row->submitter_id)->usage =
            charge_add((struct charge){0}, left, row->usage);
    }
    standings_sort(desk->standings);
    desk->shares_synced_us = g_get_monotonic_time();
    return true;
}

bool desk_prepare(struct desk *desk, GError **error)
{
    if (stock_refresh(desk->stock)) {
        const GPtrArray *lanes = stock_lanes(desk->stock);

        standings_set_lanes(desk->standings, (struct lane *const *)lanes->pdata, lanes->len);
    }
    if (!desk->catalog || desk->catalog->generation < stock_catalog_generation(desk->stock)) {
        struct catalog *catalog = catalog_load(desk->db, desk->dir, error);

        if (!catalog)
            return false;
        g_clear_pointer(&desk->catalog, catalog_unref);
        desk->catalog = catalog;
        desk->shares_synced_us = 0;
    }
    bool fresh = desk->shares_synced_us &&
                 g_get_monotonic_time() - desk->shares_synced_us < SHARE_SYNC_MICROSECONDS;
    return fresh || desk_sync_shares(desk, error);
}

static BudgetVotes read_votes(void *context, struct arena *arena, int64_t version_id,
                              const char *gpu_model, const char *os)
{
    struct desk *desk = context;
    BudgetVotes votes = {0};

    if (!desk->vote_failure)
        db_votes_read(desk->db, arena, version_id, gpu_model, os, &votes, &desk->vote_failure);
    return votes;
}

struct visit *desk_new_visit(struct desk *desk, struct arena *arena, const struct request *request)
{
    struct visit *visit = arena_make(arena, struct visit, 1);

    visit->arena = arena;
    visit->request = request;
    visit->catalog = arena_own(arena, catalog_ref(desk->catalog), (GDestroyNotify)catalog_unref);
    visit->votes = (struct vote_source){read_votes, desk};
    visit->now = clock_now();
    visit->host.id = request->host_id;
    visit->weak_key = weak_key_owner(request->authenticator) != 0;
    arc4random_buf(&visit->random, sizeof visit->random);
    return visit;
}

static void note_job(int64_t job_id, struct job_size size, struct job_text text, void *lost_tasks)
{
    LIST_EACH (lost, *(LostTasks *)lost_tasks) {
        if (task_job_id(lost->task.id) == job_id) {
            lost->size = size;
            lost->text = text;
        }
    }
}

static bool load_lost_jobs(struct desk *desk, struct arena *arena, LostTasks *lost, GError **error)
{
    int64_t *job_ids = arena_make(arena, int64_t, lost->count);

    for (size_t i = 0; i < lost->count; i++)
        job_ids[i] = task_job_id(lost->items[i].task.id);
    return db_jobs_read(desk->db, job_ids, lost->count, arena, note_job, lost, error);
}

static bool exchange_mail(struct desk *desk, struct visit *visit, GError **error)
{
    LIST_EACH (trickle, visit->request->trickles) {
        visit->reply.trickles_taken = true;
        if (trickle->body.length > TRICKLE_MAX_BYTES)
            visit_say(visit, "A trickle message of %s was dropped; the limit is %s.",
                      text_bytes((double)trickle->body.length).text,
                      text_bytes(TRICKLE_MAX_BYTES).text);
    }
    return !visit->host.has_mail || desk->look_only || db_visit_take_mail(desk->db, visit, error);
}

static void greet(struct visit *visit)
{
    struct reply *reply = &visit->reply;

    visit->account.credit.average = credit_average_at(visit->account.credit, visit->now);
    reply->account = &visit->account;
    reply->host_id = visit->host.id;
    reply->host_create_time = visit->host.create_time;
    reply->host_credit = visit->host.credit;
    reply->host_credit.average = credit_average_at(visit->host.credit, visit->now);
    reply->send_code_sign_key = !*visit->request->code_sign_key;
    if (!reply->send_code_sign_key &&
        !g_str_equal(visit->request->code_sign_key, visit->catalog->code_sign_key))
        *LIST_ADD(visit->arena, reply->messages) = (struct message){
            "This computer holds another code-signing key than the project's, so it will reject "
            "new programs. Remove the project and add it again.",
            true};
}

struct dispatch *desk_decide(struct desk *desk, struct visit *visit, GError **error)
{
    Names unknown = reports_unknown(visit);

    if (unknown.count > 0 &&
        !db_visit_adopt_tasks(desk->db, visit, unknown.items, unknown.count, error))
        return NULL;
    LostTasks lost = reports_take(visit, desk->standings);

    if ((lost.count > 0 && !load_lost_jobs(desk, visit->arena, &lost, error)) ||
        !exchange_mail(desk, visit, error) ||
        (visit->request->sticky_files.count > 0 &&
         !db_visit_check_sticky_files(desk->db, visit, error)))
        return NULL;
    greet(visit);
    struct dispatch *dispatch =
        dispatch_work(visit, &lost, desk->standings, stock_source(desk->stock));

    if (!desk->vote_failure)
        return dispatch;
    g_propagate_error(error, g_steal_pointer(&desk->vote_failure));
    return NULL;
}

struct stake desk_seal(struct desk *desk)
{
    struct stake stake = {stock_seal(desk->stock), standings_seal(desk->standings)};

    if (stake.charges->len > 0)
        desk->unsaved_charges = true;
    return stake;
}

void desk_settle(struct desk *desk, struct stake stake, bool committed)
{
    claims_settle(stake.claims, committed);
    if (!committed && stake.charges->len > 0) {
        g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&desk->lock);

        standings_undo(desk->standings, stake.charges);
        desk->unsaved_charges = true;
    }
    g_array_unref(stake.charges);
}
