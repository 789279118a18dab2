#include "report/problems.h"

#include "report/cell.h"
#include "report/misfit.h"

struct findings {
    const struct inquiry *inquiry;
    Misfits misfits;
    BatchTroubles troubles;
    json_t *problems;
};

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
                                    cell_from_text(message->str)));
}

static void add_problems(const struct findings *findings, const struct batch *batch)
{
    const struct app *app = catalog_app(findings->inquiry->catalog, batch->app_id);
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

json_t *batch_problems(const struct inquiry *inquiry, const struct batch_view *batches,
                       size_t count, GError **error)
{
    struct findings findings = {.inquiry = inquiry};
    int64_t only = count == 1 ? batches->row.id : 0;

    if (!misfits_find(inquiry, only, &findings.misfits, error) ||
        !db_batch_troubles(inquiry->db, inquiry->arena, &findings.troubles, error))
        return NULL;
    findings.problems = json_array();
    for (size_t i = 0; i < count; i++)
        if (batch_open_jobs(&batches[i].row) > 0 && batches[i].row.state != BATCH_CANCELLED)
            add_problems(&findings, &batches[i].row);
    return findings.problems;
}
