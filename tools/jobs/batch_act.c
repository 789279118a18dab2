/* `tender batch pause`, `resume`, `cancel`, `retry` and `priority`. */
#include "db/batch_state.h"
#include "db/generation.h"
#include "supervisor/control.h"
#include "tools/cli/output.h"
#include "tools/jobs/batch.h"

#define POLL_MICROSECONDS 20000
#define STALL_SECONDS 60

/* The count that a cancel or a retry brings down to 0. */
static int64_t jobs_to_go(const struct batch *batch, enum batch_action action)
{
    return action == BATCH_CANCEL ? batch_open_jobs(batch) : batch->failed;
}

/* Waits while the life cycle works through the jobs, unless it is down or makes no headway. */
static bool await_order(const struct cli *cli, const struct batch *before, enum batch_action action,
                        bool *pending_r, GError **error)
{
    int64_t total = jobs_to_go(before, action), left = total;
    g_autoptr(GTimer) stalled = g_timer_new();

    while (db_batch_has_order(cli->db, before->id, pending_r, error)) {
        g_autoptr(Arena) arena = arena_new();
        struct batch now;

        if (!*pending_r || !control_is_up(cli->dir) ||
            g_timer_elapsed(stalled, NULL) > STALL_SECONDS)
            return true;
        if (!db_batch_state_load(cli->db, arena, before->id, false, &now, error))
            return false;
        if (jobs_to_go(&now, action) != left)
            g_timer_start(stalled);
        left = jobs_to_go(&now, action);
        output_progress(action == BATCH_CANCEL ? "jobs cancelled" : "jobs queued again",
                        MAX(0, total - left), total);
        g_usleep(POLL_MICROSECONDS);
    }
    return false;
}

static const char *outcome_text(struct arena *arena, enum batch_action action, int64_t jobs)
{
    switch (action) {
    case BATCH_PAUSE:
        return "paused. Tasks that hosts hold run on";
    case BATCH_RESUME:
        return "active";
    case BATCH_CANCEL:
        return arena_printf(arena, "%ld job(s) cancelled. Hosts abort theirs at their next contact",
                            jobs);
    case BATCH_RETRY:
        break;
    }
    return arena_printf(arena, "%ld failed job(s) queued again", jobs);
}

static bool act(const struct cli *cli, enum batch_action action, GError **error)
{
    bool moves_jobs = action == BATCH_CANCEL || action == BATCH_RETRY;
    bool pending = false;
    struct batch_view before, after;

    if (!batch_find(cli, cli->args[0], &before, error) ||
        !db_batch_act(cli->db, before.row.id, action, error))
        return false;
    cli_announce(cli);
    if ((moves_jobs && !await_order(cli, &before.row, action, &pending, error)) ||
        !batch_find(cli, cli->args[0], &after, error))
        return false;
    int64_t jobs = moves_jobs ? jobs_to_go(&before.row, action) : 0;

    if (action == BATCH_CANCEL && !pending)
        jobs = after.row.cancelled - before.row.cancelled;
    if (action == BATCH_RESUME || action == BATCH_RETRY)
        batch_warn_if_stuck(cli, after.row.name);
    output_line(cli,
                json_pack("{ss ss sI sb}", "batch", after.row.name, "state",
                          batch_state_name(after.row.state), "jobs", (json_int_t)jobs, "pending",
                          pending),
                "Batch %s: %s.", after.row.name,
                pending ? "the order is recorded, and is carried out while the project is up"
                        : outcome_text(cli->arena, action, jobs));
    return true;
}

#define BATCH_ACTION(word, action, ...)                                                            \
    static bool run_##word(struct cli *cli, GError **error)                                        \
    {                                                                                              \
        return act(cli, action, error);                                                            \
    }                                                                                              \
    COMMAND(batch_##word, .name = "batch " #word, .arguments = "BATCH", .min_args = 1,             \
            .max_args = 1, .examples = "tender batch " #word " spring", .needs_db = true,          \
            .run = run_##word, __VA_ARGS__)

BATCH_ACTION(pause, BATCH_PAUSE, .summary = "Stop sending a batch's jobs");
BATCH_ACTION(resume, BATCH_RESUME, .summary = "Send a paused batch's jobs again");
BATCH_ACTION(cancel, BATCH_CANCEL, .summary = "Cancel a batch's unfinished jobs, for good",
             .details = "Hosts are told to abort them. Jobs that are done keep their outputs.");
BATCH_ACTION(retry, BATCH_RETRY, .summary = "Queue a batch's failed jobs again");

static bool run_priority(struct cli *cli, GError **error)
{
    struct batch_view batch;
    int priority;

    if (!batch_find(cli, cli->args[0], &batch, error) ||
        !batch_parse_priority(cli->args[1], &priority, error))
        return false;
    db_begin(cli->db);
    db_batch_set_priority(cli->db, batch.row.id, priority);
    db_batch_queues_changed(cli->db, batch.row.id);
    if (!db_commit(cli->db, error))
        return false;
    cli_announce(cli);
    output_line(cli, json_pack("{ss si}", "batch", batch.row.name, "priority", priority),
                "Batch %s: priority %d among the batches of %s.", batch.row.name, priority,
                batch.submitter);
    return true;
}

COMMAND(batch_priority, .name = "batch priority", .arguments = "BATCH N", .min_args = 2,
        .max_args = 2, .summary = "Set a batch's priority among its submitter's batches",
        .details = "Higher goes first. It does not change the submitter's share.",
        .examples = "tender batch priority spring 10\ntender batch priority backlog -5",
        .needs_db = true, .run = run_priority);
