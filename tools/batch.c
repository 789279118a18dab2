#include "tools/batch.h"

#include "tools/misfit.h"
#include "tools/output.h"

#define MAX_PRIORITY 1000000

struct findings {
    const struct cli *cli;
    Misfits misfits;
    BatchTroubles troubles;
    json_t *problems;
};

bool batch_find(const struct cli *cli, const char *name, struct batch_view *batch_r, GError **error)
{
    return db_batch_view(cli->db, cli->arena, name, batch_r, error) &&
           (batch_r->row.id != 0 ||
            fail(error, ERROR_INPUT, "there is no batch \"%s\"; `tender batch` lists them", name));
}

bool batch_parse_priority(const char *text, int *priority_r, GError **error)
{
    gint64 priority;

    if (!g_ascii_string_to_signed(text, 10, -MAX_PRIORITY, MAX_PRIORITY, &priority, NULL))
        return fail(error, ERROR_INPUT, "the priority is \"%s\"; give a whole number from %d to %d",
                    text, -MAX_PRIORITY, MAX_PRIORITY);
    *priority_r = (int)priority;
    return true;
}

json_t *batch_counts_json(const struct batch_view *batch)
{
    const struct batch *row = &batch->row;

    return json_pack("{sI sI sI sI sI sI}", "total", (json_int_t)row->jobs, "ready",
                     (json_int_t)(batch_open_jobs(row) - batch->running), "running",
                     (json_int_t)batch->running, "done", (json_int_t)row->done, "failed",
                     (json_int_t)row->failed, "cancelled", (json_int_t)row->cancelled);
}

/* The format goes on from "batch NAME". */
G_GNUC_PRINTF(4, 5)
static void add_problem(const struct findings *findings, const struct batch *batch,
                        const char *cause, const char *format, ...)
{
    g_autoptr(GString) message = g_string_new(NULL);
    va_list args;

    g_string_printf(message, "batch %s ", batch->name);
    va_start(args, format);
    g_string_append_vprintf(message, format, args);
    va_end(args);
    json_array_append_new(findings->problems,
                          json_pack("{ss ss so}", "batch", batch->name, "cause", cause, "message",
                                    output_string(message->str)));
}

static void add_problems(const struct findings *findings, const struct batch *batch)
{
    const struct app *app = catalog_app(findings->cli->catalog, batch->app_id);
    bool has_version = !app || app->current.count > 0;

    if (batch->state != BATCH_ACTIVE)
        add_problem(findings, batch, "paused",
                    "is paused%s%s; `tender batch resume %s` restarts it",
                    *batch->pause_reason ? ": " : "", batch->pause_reason, batch->name);
    if (!has_version)
        add_problem(
            findings, batch, "no_version",
            "waits because app %s has no current version; add one with `tender version add`",
            app->name);
    LIST_EACH (misfit, findings->misfits)
        if (has_version && misfit->batch_id == batch->id)
            add_problem(findings, batch, "no_host", "%s", misfit->text);
    LIST_EACH (trouble, findings->troubles)
        if (trouble->batch_id == batch->id)
            add_problem(findings, batch, "trouble",
                        "has %ld job(s) held up on the server, to be tried again; for %s: %s",
                        trouble->jobs, trouble->example_job, trouble->message);
}

json_t *batch_problems(const struct cli *cli, const struct batch_view *batches, size_t count,
                       GError **error)
{
    struct findings findings = {.cli = cli};
    int64_t only = count == 1 ? batches->row.id : 0;

    if (!misfits_find(cli, only, &findings.misfits, error) ||
        !db_batch_troubles(cli->db, cli->arena, &findings.troubles, error))
        return NULL;
    findings.problems = json_array();
    for (size_t i = 0; i < count; i++)
        if (batch_open_jobs(&batches[i].row) > 0 && batches[i].row.state != BATCH_CANCELLED)
            add_problems(&findings, &batches[i].row);
    return findings.problems;
}

static const char *problem_message(const json_t *problems, size_t index)
{
    return json_string_value(json_object_get(json_array_get(problems, index), "message"));
}

void batch_show_problems(const json_t *problems)
{
    if (json_array_size(problems) > 0)
        output_text("\nNeeds attention:");
    for (size_t i = 0; i < json_array_size(problems); i++)
        output_text("- %s", problem_message(problems, i));
}

void batch_warn_if_stuck(const struct cli *cli, const char *name)
{
    g_autoptr(GError) error = NULL;
    struct batch_view batch;
    json_auto_t *problems =
        batch_find(cli, name, &batch, &error) ? batch_problems(cli, &batch, 1, &error) : NULL;

    if (!problems)
        output_warning("could not check that hosts can take the jobs: %s", error->message);
    for (size_t i = 0; i < json_array_size(problems); i++)
        output_warning("%s", problem_message(problems, i));
}
