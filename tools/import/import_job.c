#include "tools/import/import_job.h"

#include "base/secret.h"
#include "model/file_name.h"
#include "policy/choice.h"
#include "tools/apps/app_draft.h"
#include "tools/import/import_files.h"
#include "tools/import/import_hosts.h"
#include "upload/moved.h"

#define DEFAULT_FLOPS 1e9

static const char *old_upload(const struct import *import, struct arena *arena,
                              const struct old_file *file)
{
    return arena_printf(arena, "%s/%s", import->folder.upload_dir,
                        old_folder_fan_out(arena, &import->folder, file->name));
}

/* One that timed out may still be running, and Tender takes it late as upstream would. */
static bool is_on_host(const struct import *import, const struct old_result *result)
{
    double late_seconds = import->cli->catalog->settings.lifecycle.late_seconds;

    return result->server_state == OLD_IN_PROGRESS ||
           (result->outcome == OLD_NO_REPLY &&
            (double)(import->now - result->report_deadline) < late_seconds);
}

static bool awaits_verdict(const struct old_result *result)
{
    return result->outcome == OLD_SUCCESS &&
           (result->validate_state == OLD_UNCHECKED || result->validate_state == OLD_INCONCLUSIVE);
}

/* Results are named WORKUNIT_N, as tasks are, so later copies must come after every N. */
static bool find_index(const struct old_result *result, const char *marks, int *index_r,
                       GError **error)
{
    const char *suffix = strrchr(result->name, '_');
    gint64 index;

    if (!suffix || !g_ascii_string_to_signed(suffix + 1, 10, 0, APP_MAX_RESULTS, &index, NULL) ||
        marks[index])
        return fail(error, ERROR_INPUT,
                    "its result %s does not end in a number of its own up to %d", result->name,
                    APP_MAX_RESULTS);
    *index_r = (int)index;
    return true;
}

static bool read_outputs(struct arena *arena, const struct app *app, struct moved_copy *copy,
                         GError **error)
{
    struct old_document sent;

    if (!old_document_parse(arena, copy->old->xml_doc_in, "result", &sent, error))
        return false;
    LIST_EACH (slot, app->output.slots)
        LIST_EACH (file, sent.files)
            if (g_str_equal(file->open_name, slot->open_name) && file_is_physical_name(file->name))
                *LIST_ADD(arena, copy->document.files) = *file;
    return (copy->document.files.count == sent.files.count &&
            sent.files.count == app->output.slots.count) ||
           fail(error, ERROR_INPUT, "its result %s has other outputs than the app's template",
                copy->old->name);
}

static bool has_outputs(const struct import *import, struct arena *arena, const struct app *app,
                        const struct moved_copy *copy, GError **error)
{
    for (size_t i = 0; i < copy->document.files.count; i++) {
        const char *path = old_upload(import, arena, &copy->document.files.items[i]);

        if (!app->output.slots.items[i].optional && !import_file_exists(path, NULL))
            return fail(error, ERROR_INPUT, "its canonical output %s is missing", path);
    }
    return true;
}

static bool holds_a_copy(const struct moved_job *job, int64_t account_id)
{
    LIST_EACH (copy, job->copies)
        if (!copy->reported && copy->old->account_id == account_id)
            return true;
    return false;
}

/* A withdrawn copy counts against no limit, and is still judged if it is reported. */
static enum mark mark_of(const struct moved_job *job, const struct moved_copy *copy)
{
    const struct old_workunit *workunit = job->old;

    if (workunit->error_mask)
        return MARK_WITHDRAWN;
    if (copy->old->id == workunit->canonical_resultid)
        return MARK_CANONICAL;
    if (workunit->canonical_resultid ||
        (job->app->quorum > 1 && !copy->reported && holds_a_copy(job, copy->old->account_id)))
        return MARK_WITHDRAWN;
    return MARK_PENDING;
}

static bool plan_copy(const struct import *import, struct arena *arena, struct moved_job *job,
                      const struct old_result *result, char *marks, GError **error)
{
    struct moved_copy copy = {.old = result, .reported = !is_on_host(import, result)};
    bool canonical = result->id == job->old->canonical_resultid && !job->old->error_mask;

    if (!find_index(result, marks, &copy.index, error))
        return false;
    marks[copy.index] = MARK_WITHDRAWN;
    if (!canonical && copy.reported && !awaits_verdict(result))
        return true;
    if (!canonical && !result->account_id) {
        report_name(import->report, NOTE_CHANGED, "results of deleted hosts, which are replaced",
                    "%s", result->name);
        return true;
    }
    if (!read_outputs(arena, job->app, &copy, error) ||
        (canonical && job->row.progress.state == JOB_OPEN &&
         !has_outputs(import, arena, job->app, &copy, error)))
        return false;
    marks[copy.index] = (char)mark_of(job, &copy);
    *LIST_ADD(arena, job->copies) = copy;
    return true;
}

static enum job_state state_of(const struct old_workunit *workunit)
{
    if (workunit->error_mask)
        return JOB_CANCELLED;
    return workunit->assimilate_state == OLD_ASSIMILATED ? JOB_DONE : JOB_OPEN;
}

bool moved_job_plan(const struct import *import, struct arena *arena, struct moved_job *job,
                    GError **error)
{
    struct progress *progress = &job->row.progress;
    char marks[APP_MAX_RESULTS + 3] = {0};
    size_t count = sizeof marks;

    progress->state = state_of(job->old);
    LIST_EACH (result, job->old->results)
        if (!plan_copy(import, arena, job, result, marks, error))
            return false;
    while (count > 0 && !marks[count - 1])
        count--;
    for (size_t i = 0; i < count; i++)
        if (!marks[i])
            marks[i] = MARK_WITHDRAWN;
    if (progress->state == JOB_OPEN && job->copies.count == 0)
        marks[count] = MARK_FIRST;
    progress->marks = arena_text(arena, marks);
    return progress->state == JOB_CANCELLED || progress_canonical(progress) >= 0 ||
           (progress->state == JOB_OPEN && !job->old->canonical_resultid) ||
           fail(error, ERROR_INPUT, "its canonical result is not in the database");
}

/* Upstream has kept the job's copies to one of its own classes, so the first speaks for all. */
static int64_t class_of(const struct import *import, const struct moved_job *job)
{
    LIST_EACH (copy, job->copies) {
        const struct version *version = import_version(import, copy->old->app_version_id);
        struct host host = {.cpu_vendor = copy->old->p_vendor};
        struct task task;

        if (!version || job->app->quorum == 1)
            continue;
        import_task_usage(version, &task);
        struct gpu gpu = {.type = task.gpu_type};

        return hr_class_of(
            &host, &(struct offer){.version = version, .usage.gpu = *gpu.type ? &gpu : NULL});
    }
    return 0;
}

static int flags_of(const struct moved_job *job, const struct moved_copy *copy)
{
    if (job->row.progress.state == JOB_CANCELLED)
        return TASK_UNWANTED | TASK_CANCELLED;
    return job->row.progress.marks[copy->index] == MARK_WITHDRAWN ? TASK_UNWANTED : 0;
}

static struct task task_of(const struct import *import, const struct moved_job *job,
                           const struct moved_copy *copy)
{
    const struct old_result *old = copy->old;
    struct task task = {
        .id = task_id_of(job->row.id, copy->index),
        .name = old->name,
        .host_id = old->hostid,
        .account_id = old->account_id,
        .app_id = job->app->id,
        .batch_id = job->row.batch_id,
        .hr_class = job->row.progress.hr_class,
        .sent_time = old->sent_time,
        .deadline = old->report_deadline,
        .flags = flags_of(job, copy),
        .fpops = job->row.size.fpops,
        .memory_bytes = job->row.size.memory_bytes,
        .flops = old->flops_estimate >= 1 ? old->flops_estimate : DEFAULT_FLOPS,
    };

    import_task_usage(import_version(import, old->app_version_id), &task);
    return task;
}

static const struct result *result_of(struct arena *arena, const struct task *task,
                                      const struct old_result *old)
{
    struct report *report = arena_make(arena, struct report, 1);
    struct result *result = arena_make(arena, struct result, 1);

    *report = (struct report){.cpu_seconds = old->cpu_time,
                              .elapsed_seconds = old->elapsed_time,
                              .peak_memory_bytes = old->peak_working_set_size,
                              .stderr_out = span_of(old->stderr_out)};
    *result = (struct result){*task, OUTCOME_SUCCESS, report};
    return result;
}

static bool permit_upload(const struct import *import, struct arena *arena,
                          const struct old_file *file, const char *output, GError **error)
{
    double limit = import->cli->catalog->settings.upload.max_bytes;
    bool checked = !old_child_flag(import->folder.config, "ignore_upload_certificates");
    struct moved_permit permit = {
        .output = output,
        .max_bytes = (int64_t)(file->max_bytes > 0 ? MIN(file->max_bytes, limit) : limit),
        .certificate = arena_copy(arena, file->certificate,
                                  checked ? strcspn(file->certificate, " \t\r\n.") : 0),
    };

    return import_make_parents(import, task_output_path(arena, output), error) &&
           moved_permit_write(import->cli->dir, file->name, permit, error);
}

static bool bring_outputs(const struct import *import, struct arena *arena,
                          const struct moved_copy *copy, const struct task *task, GError **error)
{
    for (size_t i = 0; i < copy->document.files.count && !import->dry_run; i++) {
        const struct old_file *file = &copy->document.files.items[i];
        const char *source = old_upload(import, arena, file);
        const char *output = task_output_name(arena, task->id, task->nonce, i);
        const char *path = arena_printf(arena, "%s%s", task_output_path(arena, output),
                                        copy->reported ? "" : MOVED_SUFFIX);

        if ((import_file_exists(source, NULL) && !import_copy(import, source, path, error)) ||
            (!copy->reported && !permit_upload(import, arena, file, output, error)))
            return false;
    }
    return true;
}

bool moved_job_add_copies(const struct import *import, struct arena *arena, struct moved_job *job,
                          int64_t submitter_id, struct moved_rows *rows, GError **error)
{
    job->row.progress.hr_class = class_of(import, job);
    LIST_EACH (copy, job->copies) {
        struct task *task = arena_make(arena, struct task, 1);
        uint64_t random;

        if (!secret_fill(&random, sizeof random, error))
            return false;
        *task = task_of(import, job, copy);
        task->nonce = (int64_t)(random >> 2);
        task->submitter_id = submitter_id;
        *LIST_ADD(arena, rows->tasks) = task;
        if (job->app->quorum > 1 && progress_undecided(&job->row.progress))
            *LIST_ADD(arena, rows->replicas) = task;
        if (copy->reported)
            *LIST_ADD(arena, rows->results) = result_of(arena, task, copy->old);
        report_count(import->report, NOTE_CARRIED,
                     copy->reported ? "reported results" : "tasks on hosts", 1);
        if (!bring_outputs(import, arena, copy, task, error))
            return false;
    }
    return true;
}
