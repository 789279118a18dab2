/* `tender batch list` and `tender batch show`. */
#include "base/clock.h"
#include "db/batch_state.h"
#include "tools/batch.h"
#include "tools/output.h"

#define FAILURE_GROUPS 20
/* An estimate beyond this says only that nothing has ended for a long time. */
#define MAX_ESTIMATE_SECONDS (3650.0 * DAY)

static const char *state_name(const struct batch *batch)
{
    bool finished = batch_open_jobs(batch) == 0 && batch->state != BATCH_CANCELLED;

    return finished ? "finished" : batch_state_name(batch->state);
}

static void add_estimate(json_t *object, const struct batch *batch, int64_t now)
{
    double rate = batch_jobs_per_second(batch, now);
    double open = (double)batch_open_jobs(batch);
    bool known = batch->state == BATCH_ACTIVE && open > 0 && open < rate * MAX_ESTIMATE_SECONDS;
    int64_t finish_time = known ? now + (int64_t)(open / rate) : open == 0 ? batch->end_time : 0;

    json_object_set_new(object, "seconds_left", known ? json_real(open / rate) : json_null());
    json_object_set_new(object, "finish_time",
                        finish_time ? json_integer(finish_time) : json_null());
}

static json_t *batch_json(const struct batch_view *batch, int64_t now)
{
    const struct batch *row = &batch->row;
    json_t *object = json_pack("{ss ss ss si ss so sI}", "name", row->name, "app", batch->app,
                               "submitter", batch->submitter, "priority", batch->priority, "state",
                               state_name(row), "pause_reason", output_string(row->pause_reason),
                               "create_time", (json_int_t)batch->create_time);

    json_object_update_new(object, batch_counts_json(batch));
    json_object_set_new(object, "progress",
                        json_real(1 - (double)batch_open_jobs(row) / (double)MAX(1, row->jobs)));
    add_estimate(object, row, now);
    return object;
}

static bool run_list(struct cli *cli, GError **error)
{
    static const struct column columns[] = {
        {"name", "Batch", CELL_PLAIN},
        {"app", "App", CELL_PLAIN},
        {"submitter", "Submitter", CELL_PLAIN},
        {"priority", "Priority", CELL_PLAIN},
        {"state", "State", CELL_PLAIN},
        {"total", "Jobs", CELL_PLAIN},
        {"running", "Running", CELL_PLAIN},
        {"done", "Done", CELL_PLAIN},
        {"failed", "Failed", CELL_PLAIN},
        {"progress", "Ended", CELL_PERCENT},
        {"seconds_left", "Time left", CELL_SECONDS},
        {0},
    };
    struct batch_census census;
    int64_t now = clock_now();

    if (!db_batch_census(cli->db, cli->arena, BATCHES_ALL, output_progress, &census, error))
        return false;
    json_t *rows = json_array();

    LIST_EACH (batch, census.batches)
        json_array_append_new(rows, batch_json(batch, now));
    output_table(cli, rows, columns, "No batches yet. `tender submit` makes them.");
    return true;
}

COMMAND(batch, .name = "batch", .arguments = "", .summary = "The same as `batch list`",
        .examples = "tender batch", .needs_db = true, .run = run_list);

COMMAND(batch_list, .name = "batch list", .arguments = "",
        .summary = "List the batches with their progress", .examples = "tender batch list",
        .needs_db = true, .run = run_list);

static json_t *failures_json(struct arena *arena, FailureGroups groups)
{
    json_t *rows = json_array();

    LIST_EACH (group, groups)
        json_array_append_new(
            rows, json_pack("{ss si ss sI sI ss}", "cause", failure_name(group->failure.cause),
                            "exit_status", group->failure.exit_status, "text",
                            failure_text(arena, group->failure), "tasks", (json_int_t)group->tasks,
                            "jobs", (json_int_t)group->jobs, "example_job", group->example_job));
    return rows;
}

static void show_batch(const json_t *batch)
{
    static const struct column fields[] = {
        {"name", "Batch", CELL_PLAIN},
        {"app", "App", CELL_PLAIN},
        {"submitter", "Submitter", CELL_PLAIN},
        {"priority", "Priority", CELL_PLAIN},
        {"state", "State", CELL_PLAIN},
        {"create_time", "Submitted (UTC)", CELL_TIME},
        {"total", "Jobs", CELL_PLAIN},
        {"ready", "  ready", CELL_PLAIN},
        {"running", "  running", CELL_PLAIN},
        {"done", "  done", CELL_PLAIN},
        {"failed", "  failed", CELL_PLAIN},
        {"cancelled", "  cancelled", CELL_PLAIN},
        {"progress", "Ended", CELL_PERCENT},
        {"seconds_left", "Time left", CELL_SECONDS},
        {"finish_time", "Finish (UTC)", CELL_TIME},
        {0},
    };
    static const struct column failure_columns[] = {
        {"jobs", "Failed jobs", CELL_PLAIN},
        {"tasks", "Failed tasks", CELL_PLAIN},
        {"example_job", "Example", CELL_PLAIN},
        {"text", "Cause", CELL_PLAIN},
        {0},
    };
    const json_t *failures = json_object_get(batch, "failures");

    output_text_fields(batch, fields);
    if (json_array_size(failures) > 0) {
        output_text("\nFailures by cause. `tender job NAME` shows a job's stderr.");
        output_text_table(failures, failure_columns);
    }
    batch_show_problems(json_object_get(batch, "problems"));
}

static bool run_show(struct cli *cli, GError **error)
{
    struct batch_view found;
    struct batch_census census;
    FailureGroups failures;

    if (!batch_find(cli, cli->args[0], &found, error) ||
        !db_batch_census(cli->db, cli->arena, found.row.id, output_progress, &census, error) ||
        !db_batch_failure_groups(cli->db, cli->arena, found.row.id, FAILURE_GROUPS, &failures,
                                 error))
        return false;
    json_t *problems = batch_problems(cli, census.batches.items, 1, error);

    if (!problems)
        return false;
    json_t *batch = batch_json(census.batches.items, clock_now());

    json_object_set_new(batch, "failures", failures_json(cli->arena, failures));
    json_object_set_new(batch, "problems", problems);
    output_with(cli, batch, show_batch);
    return true;
}

COMMAND(batch_show, .name = "batch show", .arguments = "BATCH", .min_args = 1, .max_args = 1,
        .summary = "Show a batch's progress, finish estimate and failures by cause",
        .examples = "tender batch show spring", .needs_db = true, .run = run_show);
