#include "lifecycle/commit.h"

#include "base/bell.h"
#include "base/clock.h"
#include "base/layout.h"
#include "db/generation.h"
#include "lifecycle/effects.h"
#include "lifecycle/outputs.h"
#include "lifecycle/penalty.h"

struct open_queue {
    struct queue_key key;
    int64_t id;
};

struct storing {
    const struct round *round;
    const struct commit *commit;
    struct effects effects;
    LIST(struct open_queue) queues; /* that gain rows */
    struct ready_copy *copies;      /* one for each in effects */
    LIST(struct batch) switched;    /* batches that paused or resumed themselves */
};

static bool same_queue(struct queue_key a, struct queue_key b)
{
    return a.batch_id == b.batch_id && a.kind == b.kind && a.size_class == b.size_class &&
           a.hr_class == b.hr_class;
}

static bool find_queue(struct storing *self, struct queue_key key, int64_t *id_r, GError **error)
{
    LIST_EACH (queue, self->queues) {
        if (same_queue(queue->key, key)) {
            *id_r = queue->id;
            return true;
        }
    }
    if (!db_queue_open(self->round->db, key, id_r, error))
        return false;
    *LIST_ADD(self->round->arena, self->queues) = (struct open_queue){key, *id_r};
    return true;
}

/* Before the transaction, so that no queue row is locked ahead of its turn. */
static bool open_queues(struct storing *self, GError **error)
{
    self->copies = arena_make(self->round->arena, struct ready_copy, self->effects.copies.count);
    for (size_t i = 0; i < self->effects.copies.count; i++) {
        const struct new_copy *copy = &self->effects.copies.items[i];

        self->copies[i].task_id = copy->task_id;
        if (!find_queue(self, copy->queue, &self->copies[i].queue_id, error))
            return false;
    }
    return true;
}

/* Ready rows go first. A copy that a scheduler took just before is then a task, to be flagged. */
static bool store_copies(struct db *db, const struct storing *self, GError **error)
{
    const struct effects *effects = &self->effects;

    if (!db_ready_withdraw(db, effects->withdrawals, error))
        return false;
    db_queue_add(db, self->copies, effects->copies.count);
    db_replicas_drop(db, effects->decided_jobs);
    db_replicas_release(db, effects->released_replicas);
    db_tasks_flag(db, effects->unwanted_tasks, TASK_UNWANTED);
    db_tasks_flag(db, effects->cancelled_tasks, TASK_UNWANTED | TASK_CANCELLED);
    return true;
}

static bool store_tally(struct db *db, struct storing *self, const struct batch_tally *tally,
                        GError **error)
{
    const struct round *round = self->round;
    struct batch batch = {0};

    if (batch_tally_is_empty(tally))
        return true;
    if (!db_batch_state_load(db, round->arena, tally->batch_id, true, &batch, error))
        return false;

    enum batch_state was = batch.state;
    batch_take_tally(round->arena, &batch, tally,
                     round->catalog->settings.lifecycle.pause_after_failures, clock_now());
    db_batch_state_store(db, &batch);
    LIST_EACH (count, tally->failures)
        db_batch_count_failure(db, batch.id, count);
    if (batch.state != was)
        *LIST_ADD(round->arena, self->switched) = batch;
    return true;
}

static void announce_queues(struct db *db, const struct storing *self)
{
    LIST_EACH (batch, self->switched)
        db_batch_queues_changed(db, batch->id);
    LIST_EACH (queue, self->queues) {
        db_queue_changed(db, queue->id);
        if (queue->key.kind == QUEUE_SPARE)
            db_queue_limit_turnaround(db, queue->id, self->commit->spare_turnaround);
    }
}

/* In the order of locks that the schema gives. */
static bool store(struct db *db, void *context, GError **error)
{
    struct storing *self = context;
    const struct commit *commit = self->commit;
    const struct effects *effects = &self->effects;

    db_events_delete(db, commit->app->id, commit->handled);
    db_events_add(db, commit->app->id, effects->reminders);
    db_jobs_store(db, self->round->arena, commit->jobs);
    if (!penalty_apply(self->round, effects->false_results, true, error) ||
        !store_copies(db, self, error))
        return false;
    db_credit_hosts(db, effects->host_grants, self->round->now);
    db_credit_accounts(db, effects->account_grants, self->round->now);
    db_trust_gain(db, effects->trust_gains);
    db_trust_lose(db, effects->false_results);
    db_inputs_release(db, effects->released_inputs);

    self->switched.count = 0;
    LIST_EACH (tally, effects->tallies)
        if (!store_tally(db, self, tally, error))
            return false;
    if (commit->order)
        db_batch_order_advance(db, commit->order, commit->next_job_id);
    announce_queues(db, self);
    return true;
}

bool commit_jobs(const struct round *round, const struct commit *commit, GError **error)
{
    struct storing self = {
        .round = round,
        .commit = commit,
        .effects = effects_of(round->arena, commit->app, commit->jobs),
    };

    if (!open_queues(&self, error) || !db_transact(round->db, store, &self, error))
        return false;
    if (self.queues.count > 0 || self.switched.count > 0)
        bell_ring(PATH_FEEDER_BELL);
    LIST_EACH (batch, self.switched)
        g_message("batch %s %s%s", batch->name,
                  batch->state == BATCH_ACTIVE ? "has had a good result, and goes on" : "paused: ",
                  batch->pause_reason);
    outputs_discard(round->arena, commit->app, commit->jobs);
    return true;
}
