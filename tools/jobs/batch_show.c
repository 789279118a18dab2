/* `tender batch list` and `tender batch show`. */
#include "base/clock.h"
#include "tools/cli/output.h"
#include "tools/jobs/batch.h"

static bool run_list(struct cli *cli, GError **error)
{
    struct batch_census census;
    int64_t now = clock_now();

    if (!db_batch_census(cli->db, cli->arena, BATCHES_ALL, output_progress, &census, error))
        return false;
    json_t *rows = json_array();

    LIST_EACH (batch, census.batches)
        json_array_append_new(rows, batch_json(batch, now));
    output_table(cli, rows, batch_columns, "No batches yet. `tender submit` makes them.");
    return true;
}

COMMAND(batch, .name = "batch", .arguments = "", .summary = "The same as `batch list`",
        .examples = "tender batch", .needs_db = true, .run = run_list);

COMMAND(batch_list, .name = "batch list", .arguments = "",
        .summary = "List the batches with their progress", .examples = "tender batch list",
        .needs_db = true, .run = run_list);

static void show_batch(const json_t *batch)
{
    static const struct column failure_columns[] = {
        {"jobs", "Failed jobs", CELL_PLAIN},
        {"tasks", "Failed tasks", CELL_PLAIN},
        {"example_job", "Example", CELL_PLAIN},
        {"text", "Cause", CELL_PLAIN},
        {0},
    };
    const json_t *failures = json_object_get(batch, "failures");

    output_text_fields(batch, batch_fields);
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
    json_t *problems = batch_problems(CLI_INQUIRY(cli), census.batches.items, 1, error);

    if (!problems)
        return false;
    json_t *batch = batch_json(census.batches.items, clock_now());

    json_object_set_new(batch, "failures", batch_failures_json(cli->arena, failures));
    json_object_set_new(batch, "problems", problems);
    output_with(cli, batch, show_batch);
    return true;
}

COMMAND(batch_show, .name = "batch show", .arguments = "BATCH", .min_args = 1, .max_args = 1,
        .summary = "Show a batch's progress, finish estimate and failures by cause",
        .examples = "tender batch show spring", .needs_db = true, .run = run_show);
