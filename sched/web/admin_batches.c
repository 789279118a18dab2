/* `admin/batches` and `admin/failures`: progress, and why tasks fail. */
#include "db/job_view.h"
#include "proto/stderr_text.h"
#include "report/batches.h"
#include "web/admin.h"
#include "web/figures.h"

#define BATCHES_SEARCHED 1000
#define STDERR_BYTES 4000

/* Counting a batch's running jobs reads every task in hand, so that figure is the gauge's. */
static json_t *row_of(struct web *web, struct glance work, struct batch_view *batch)
{
    int64_t running = work.value ? survey_running_jobs(work.value, batch->row.id) : 0;

    batch->running = MIN(running, batch_open_jobs(&batch->row));
    return batch_json(batch, web->now);
}

static bool show_batches(struct web *web, GError **error)
{
    struct glance work = gauge_read(&work_gauge, web->arena);
    json_t *rows = json_keep(web->arena, json_array());
    BatchViews batches;

    if (!work.value)
        return page_still_counting(web);
    if (!db_batches_newest(web->db, web->arena, page_offset(web), PAGE_ROWS + 1, &batches, error))
        return false;
    for (size_t i = 0; i < MIN(batches.count, PAGE_ROWS); i++)
        json_array_append_new(rows, row_of(web, work, &batches.items[i]));
    dash_begin(web, "Batches");
    if (batches.count)
        html_report(web, "Batches, newest first", rows, batch_columns,
                    (struct row_link){"admin/batches/", "name"});
    else
        markup(web, "<p>No batches here. <code>tender submit</code> makes them.</p>\n");
    html_pager(web, batches.count);
    return true;
}

/* The job's latest copy that failed in this way, or -1. */
static int example_copy(const struct job_view *job, struct failure failure)
{
    for (int i = (int)strlen(job->progress.marks) - 1; i >= 0; i--) {
        const struct copy_view *copy = &job->copies[i];

        if (copy->has_result &&
            (failure.cause == CAUSE_NO_AGREEMENT ||
             (mark_cause(job->progress.marks[i]) == failure.cause &&
              (failure.cause != CAUSE_ERROR || copy->exit_status == failure.exit_status))))
            return i;
    }
    return -1;
}

static void write_stderr(struct web *web, struct span stored)
{
    g_autofree char *text = stderr_text(stored);
    size_t length = strlen(g_strchomp(text));

    if (!length)
        markup(web, "<p class=\"quiet\">It left no stderr.</p>\n");
    else
        markup(web,
               "<pre class=\"stderr\" tabindex=\"0\" role=\"region\" aria-label=\"Stderr\">%s%s"
               "</pre>\n",
               length > STDERR_BYTES ? "…" : "",
               length > STDERR_BYTES ? g_utf8_find_next_char(text + length - STDERR_BYTES, NULL)
                                     : text);
}

static bool write_example(struct web *web, const struct failure_group *group, GError **error)
{
    struct job_view job;

    if (!db_job_view(web->db, web->arena, group->example_job, &job, error))
        return false;
    int index = example_copy(&job, group->failure);

    if (index < 0) {
        markup(web, "<p>An example is job %s, whose results are archived.</p>\n", job.text.name);
        return true;
    }
    const struct copy_view *copy = &job.copies[index];

    markup(web,
           "<p>An example is <a href=\"tasks/%ld\">%s_%d</a>, on "
           "<a href=\"hosts/%ld\">host %ld</a>, %s.</p>\n",
           task_id_of(job.id, index), job.text.name, index, copy->host_id, copy->host_id,
           phrase_ago(web, copy->end_time).text);
    write_stderr(web, copy->stderr_out);
    return true;
}

/* scope ends the line of counts. */
static bool write_failure(struct web *web, const struct failure_group *group, const char *scope,
                          GError **error)
{
    markup(web,
           "<section class=\"card failure\">\n<h3>%s</h3>\n"
           "<p class=\"quiet\">Failed jobs: %s. Failed tasks: %s.%s</p>\n",
           failure_text(web->arena, group->failure), phrase_count((double)group->jobs).text,
           phrase_count((double)group->tasks).text, scope);
    if (*group->example_job && !write_example(web, group, error))
        return false;
    markup(web, "</section>\n");
    return true;
}

static void write_progress(struct web *web, const json_t *batch)
{
    markup(web,
           "<section class=\"card\">\n<progress aria-label=\"Jobs ended\" value=\"%.4f\">"
           "</progress>\n<dl class=\"facts\">\n",
           cell_number(batch, "progress"));
    for (const struct column *field = batch_fields + 1; field->key; field++) {
        g_autofree char *text = cell_text(batch, field);

        html_fact(web, field->heading, "%s", text);
    }
    markup(web, "</dl>\n</section>\n");
}

static bool show_batch(struct web *web, GError **error)
{
    struct glance work = gauge_read(&work_gauge, web->arena);
    struct batch_view batch;
    FailureGroups groups;

    if (!db_batch_view(web->db, web->arena, web->rest, &batch, error) ||
        !db_batch_failure_groups(web->db, web->arena, batch.row.id, FAILURE_GROUPS, &groups, error))
        return false;
    if (!batch.row.id)
        return page_not_found(web);
    if (!work.value)
        return page_still_counting(web);
    dash_begin(web, arena_printf(web->arena, "Batch %s", batch.row.name));
    write_progress(web, json_keep(web->arena, row_of(web, work, &batch)));
    if (batch_open_jobs(&batch.row) > 0)
        admin_write_problems(web, batch.row.name);
    markup(web, "<h2>Failures by cause</h2>\n");
    if (!groups.count)
        markup(web, "<p>No task has failed.</p>\n");
    LIST_EACH (group, groups)
        if (!write_failure(web, group, "", error))
            return false;
    return true;
}

static bool show_failures(struct web *web, GError **error)
{
    AppFailures failures;

    if (!db_app_failures(web->db, web->arena, BATCHES_SEARCHED, FAILURE_GROUPS, &failures, error))
        return false;
    dash_begin(web, "Failures");
    markup(web, "<h2>%s, in the newest %s batches</h2>\n",
           failures.count ? "The largest groups by app and cause" : "No task has failed",
           phrase_count(BATCHES_SEARCHED).text);
    LIST_EACH (failure, failures) {
        const char *scope =
            arena_printf(web->arena, " App: %s. Batches: %ld.", failure->app, failure->batches);

        if (!write_failure(web, &failure->group, scope, error))
            return false;
    }
    return true;
}

ROUTE(admin_batches, .path = "admin/batches", .access = ACCESS_ADMIN, .get = show_batches,
      .menu = "Batches", .menu_order = 110);
ROUTE(admin_batch, .path = "admin/batches/*", .access = ACCESS_ADMIN, .get = show_batch);
ROUTE(admin_failures, .path = "admin/failures", .access = ACCESS_ADMIN, .get = show_failures,
      .menu = "Failures", .menu_order = 120);
