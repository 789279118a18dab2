#include "report/batches.h"

/* An estimate beyond this says only that nothing has ended for a long time. */
#define MAX_ESTIMATE_SECONDS (3650.0 * DAY)

const struct column batch_columns[] = {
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

const struct column batch_fields[] = {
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

json_t *batch_counts_json(const struct batch_view *batch)
{
    const struct batch *row = &batch->row;

    return json_pack("{sI sI sI sI sI sI}", "total", (json_int_t)row->jobs, "ready",
                     (json_int_t)(batch_open_jobs(row) - batch->running), "running",
                     (json_int_t)batch->running, "done", (json_int_t)row->done, "failed",
                     (json_int_t)row->failed, "cancelled", (json_int_t)row->cancelled);
}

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

json_t *batch_json(const struct batch_view *batch, int64_t now)
{
    const struct batch *row = &batch->row;
    json_t *object = json_pack("{ss ss ss si ss so sI}", "name", row->name, "app", batch->app,
                               "submitter", batch->submitter, "priority", batch->priority, "state",
                               state_name(row), "pause_reason", cell_from_text(row->pause_reason),
                               "create_time", (json_int_t)batch->create_time);

    json_object_update_new(object, batch_counts_json(batch));
    json_object_set_new(object, "progress",
                        json_real(1 - (double)batch_open_jobs(row) / (double)MAX(1, row->jobs)));
    add_estimate(object, row, now);
    return object;
}

json_t *batch_failures_json(struct arena *arena, FailureGroups groups)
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
