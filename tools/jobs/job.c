/* `tender job`: one job's history and stderr. */
#include "base/layout.h"
#include "db/job_view.h"
#include "proto/stderr_text.h"
#include "tools/cli/output.h"

#include <stdio.h>

static gboolean raw_option;
static int copy_option = -1;

static const GOptionEntry options[] = {
    {"raw", 0, 0, G_OPTION_ARG_NONE, &raw_option,
     "Print only one copy's stderr, byte for byte as its host sent it", NULL},
    {"copy", 0, 0, G_OPTION_ARG_INT, &copy_option,
     "Whose stderr to print (for --raw, by default the canonical or else the last)", "N"},
    {0},
};

static const char *const outcome_names[] = {
    [OUTCOME_SUCCESS] = "success",     [OUTCOME_ERROR] = "error", [OUTCOME_ABORTED] = "aborted",
    [OUTCOME_TIMED_OUT] = "timed_out", [OUTCOME_LOST] = "lost",
};

static const char *const state_names[] = {
    [JOB_OPEN] = "ready",
    [JOB_DONE] = "done",
    [JOB_FAILED] = "failed",
    [JOB_CANCELLED] = "cancelled",
};

static const char *copy_state(const struct copy_view *copy, char mark)
{
    if (copy->has_result)
        return outcome_names[copy->outcome];
    if (copy->on_host)
        return copy->flags & TASK_UNWANTED ? "to_abort" : "running";
    return mark_is_pending(mark) ? "queued" : mark == MARK_WITHDRAWN ? "withdrawn" : "archived";
}

/* In the sense of `tender status`. A pending copy with a result has an event. */
static const char *job_state(const struct job_view *job)
{
    const char *marks = job->progress.marks;

    for (size_t i = 0; job->progress.state == JOB_OPEN && marks[i]; i++) {
        const struct copy_view *copy = &job->copies[i];

        if (job->progress.troubles > 0 || (copy->on_host && copy->flags == 0) ||
            (copy->has_result && mark_is_pending(marks[i])))
            return "running";
    }
    return state_names[job->progress.state];
}

static json_t *sending_json(const struct cli *cli, const struct copy_view *copy)
{
    const struct version *version = catalog_version(cli->catalog, copy->version_id);

    return json_pack("{sI so sI ss sf sI}", "host", (json_int_t)copy->host_id, "host_name",
                     cell_from_text(copy->host_name), "account", (json_int_t)copy->account_id,
                     "version", version ? version_label(cli->arena, version) : "the host's own",
                     "avg_ncpus", copy->avg_ncpus, "sent_time", (json_int_t)copy->sent_time);
}

static json_t *result_json(const struct copy_view *copy)
{
    return json_pack("{sI si sf sf sf}", "end_time", (json_int_t)copy->end_time, "exit_status",
                     copy->exit_status, "elapsed_seconds", copy->elapsed_seconds, "cpu_seconds",
                     copy->cpu_seconds, "peak_memory_bytes", copy->peak_memory_bytes);
}

static json_t *copy_json(const struct cli *cli, const struct job_view *job, int number)
{
    const struct copy_view *copy = &job->copies[number];
    char mark = job->progress.marks[number];
    json_t *object = json_pack("{si ss ss?}", "copy", number, "state", copy_state(copy, mark),
                               "verdict", mark_awaits_report(mark) ? NULL : mark_name(mark));

    if (copy->host_id)
        json_object_update_new(object, sending_json(cli, copy));
    if (copy->on_host)
        json_object_set_new(object, "deadline", json_integer(copy->deadline));
    if (copy->has_result)
        json_object_update_new(object, result_json(copy));
    if (copy->has_result && (copy_option < 0 || copy_option == number)) {
        g_autofree char *text = stderr_text(copy->stderr_out);

        json_object_set_new(object, "stderr", json_string(text));
    }
    return object;
}

static json_t *inputs_json(struct arena *arena, const char *inputs)
{
    json_t *rows = json_array();
    struct job_input input;

    while (job_inputs_next(&inputs, &input))
        json_array_append_new(rows, json_pack("{ss+ sI}", "path", PATH_DOWNLOAD "/",
                                              job_input_path(arena, input.name), "bytes",
                                              (json_int_t)input.bytes));
    return rows;
}

static json_t *job_json(const struct cli *cli, const struct job_view *job)
{
    const struct progress *progress = &job->progress;
    const char *outputs =
        cli_path(cli, arena_printf(cli->arena, PATH_RESULTS "/%s", job->text.name));
    bool delivered = progress->state == JOB_DONE && g_file_test(outputs, G_FILE_TEST_IS_DIR);
    json_t *copies = json_array();

    for (int i = 0; progress->marks[i]; i++)
        json_array_append_new(copies, copy_json(cli, job, i));
    return json_pack(
        "{ss ss ss ss ss so sf sf sf so ss? so? so? so}", "name", job->text.name, "state",
        job_state(job), "batch", job->batch, "app", job->app, "submitter", job->submitter, "args",
        cell_from_text(job->text.args), "fpops", job->size.fpops, "memory_bytes",
        job->size.memory_bytes, "disk_bytes", job->size.disk_bytes, "inputs",
        inputs_json(cli->arena, job->text.inputs), "failure",
        progress->state == JOB_FAILED ? failure_text(cli->arena, progress->failure) : NULL,
        "trouble", *job->trouble ? cell_from_text(job->trouble) : NULL, "outputs",
        delivered ? cell_from_text(outputs) : NULL, "copies", copies);
}

static void show_notes(const json_t *job, const json_t *copies)
{
    bool archived = false;

    for (size_t i = 0; i < json_array_size(copies); i++) {
        const json_t *copy = json_array_get(copies, i);
        const json_t *text = json_object_get(copy, "stderr");

        archived |= g_str_equal(cell_string(copy, "state"), "archived");
        if (json_string_length(text) > 0)
            output_text("\n--- stderr of copy %zu\n%s", i, json_string_value(text));
    }
    if (archived)
        output_text("\nArchived results and their stderr are in " PATH_ARCHIVE "/%s/.",
                    cell_string(job, "batch"));
}

static void show_job(const json_t *job)
{
    static const struct column fields[] = {
        {"name", "Job", CELL_PLAIN},
        {"state", "State", CELL_PLAIN},
        {"failure", "Failure", CELL_PLAIN},
        {"trouble", "Held up by", CELL_PLAIN},
        {"batch", "Batch", CELL_PLAIN},
        {"app", "App", CELL_PLAIN},
        {"submitter", "Submitter", CELL_PLAIN},
        {"args", "Arguments", CELL_PLAIN},
        {"fpops", "Operations", CELL_PLAIN},
        {"memory_bytes", "Memory", CELL_BYTES},
        {"disk_bytes", "Disk", CELL_BYTES},
        {"outputs", "Outputs", CELL_PLAIN},
        {0},
    };
    static const struct column input_columns[] = {
        {"path", "Input", CELL_PLAIN},
        {"bytes", "Size", CELL_BYTES},
        {0},
    };
    static const struct column copy_columns[] = {
        {"copy", "Copy", CELL_PLAIN},
        {"state", "State", CELL_PLAIN},
        {"verdict", "Verdict", CELL_PLAIN},
        {"exit_status", "Exit", CELL_PLAIN},
        {"host", "Host", CELL_PLAIN},
        {"avg_ncpus", "CPUs", CELL_PLAIN},
        {"sent_time", "Sent (UTC)", CELL_TIME},
        {"end_time", "Ended (UTC)", CELL_TIME},
        {"elapsed_seconds", "Elapsed", CELL_SECONDS},
        {"cpu_seconds", "CPU", CELL_SECONDS},
        {"peak_memory_bytes", "Peak", CELL_BYTES},
        {"version", "Version", CELL_PLAIN},
        {0},
    };
    const json_t *inputs = json_object_get(job, "inputs");
    const json_t *copies = json_object_get(job, "copies");

    output_text_fields(job, fields);
    if (json_array_size(inputs) > 0) {
        putchar('\n');
        output_text_table(inputs, input_columns);
    }
    putchar('\n');
    output_text_table(copies, copy_columns);
    show_notes(job, copies);
}

static bool print_raw(const struct job_view *job, GError **error)
{
    int number = copy_option >= 0 ? copy_option : progress_canonical(&job->progress);

    for (int i = (int)strlen(job->progress.marks) - 1; number < 0 && i >= 0; i--)
        if (job->copies[i].has_result)
            number = i;
    if (number < 0 || !job->copies[number].has_result)
        return fail(error, ERROR_INPUT, "there is no such result; `tender job %s` lists the copies",
                    job->text.name);
    struct span bytes = job->copies[number].stderr_out;

    return fwrite(bytes.bytes, 1, bytes.length, stdout) == bytes.length ||
           fail_errno(error, "cannot write the output");
}

static bool run_job(struct cli *cli, GError **error)
{
    struct job_view job;

    if (raw_option && cli->json)
        return fail(error, ERROR_INPUT,
                    "--raw prints bytes, not JSON; give one of the two options");
    if (!db_job_view(cli->db, cli->arena, cli->args[0], &job, error))
        return false;
    int copies = (int)strlen(job.progress.marks);

    if (copy_option < -1 || copy_option >= copies)
        return fail(error, ERROR_INPUT, "job %s has copies 0 to %d", job.text.name, copies - 1);
    if (raw_option)
        return print_raw(&job, error);
    output_with(cli, job_json(cli, &job), show_job);
    return true;
}

COMMAND(job, .name = "job", .arguments = "NAME", .min_args = 1, .max_args = 1,
        .summary = "Show a job, the history of each of its copies, and their stderr",
        .examples = "tender job j1\ntender job j1 --raw --copy 0 > stderr.bin", .options = options,
        .needs_db = true, .run = run_job);
