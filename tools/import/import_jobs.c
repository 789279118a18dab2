/* Imports the workunits that are not finished with, a page at a time, into one batch for each app
 * and upstream batch. */
#include "base/order.h"
#include "db/batch_view.h"
#include "db/event.h"
#include "db/queue.h"
#include "db/submit.h"
#include "db/task.h"
#include "proto/job_args.h"
#include "tools/cli/output.h"
#include "tools/import/import_inputs.h"
#include "tools/import/import_templates.h"
#include "tools/jobs/submission.h"

/* The store remembers each path, so it is begun afresh after this many jobs. */
#define JOBS_PER_STORE 50000
#define MAX_TEMPLATES_REMEMBERED 10000

struct moved_batch {
    int64_t id, submitter_id;
    int64_t priority;   /* the highest of its workunits' */
    GHashTable *queues; /* from size class to id */
};

struct moving {
    struct import *import;
    struct db *db;
    struct input_store *inputs;
    GHashTable *batches;   /* by name */
    GHashTable *templates; /* "APP PATH" of those output templates that fit */
};

typedef LIST(struct moved_job) MovedJobs;

static bool outputs_fit(const struct moving *moving, const struct moved_job *job)
{
    const char *path = job->old->result_template_file;
    g_autofree char *key = g_strdup_printf("%s %s", job->app->name, path);

    if (g_hash_table_contains(moving->templates, key))
        return true;
    if (!import_outputs_fit(moving->import, job->app, path))
        return false;
    if (g_hash_table_size(moving->templates) < MAX_TEMPLATES_REMEMBERED)
        g_hash_table_add(moving->templates, g_steal_pointer(&key));
    return true;
}

static bool changes_no_result(const struct element *element)
{
    return element_is(element, "file_ref") || element_is(element, "command_line") ||
           element_is(element, "credit") || g_str_has_prefix(element->tag, "rsc_") ||
           element_is(element, "name") || element_is(element, "app_name");
}

static bool sends_only(const struct catalog *catalog, const struct app *app, int64_t number)
{
    LIST_EACH (version, catalog->versions)
        if (version->app == app && !version->deprecated && version->number != number)
            return false;
    return true;
}

/* For a job of which more copies may be sent: whether they would be as upstream's. */
static bool check_sendable(const struct moving *moving, struct arena *arena, struct moved_job *job,
                           GError **error)
{
    if (job->old->transitioner_flags)
        return fail(error, ERROR_INPUT, "it is assigned to particular hosts or accounts");
    if (job->old->app_version_num &&
        !sends_only(moving->import->cli->catalog, job->app, job->old->app_version_num))
        return fail(error, ERROR_INPUT, "it is only for version %ld, and its app sends another",
                    job->old->app_version_num);
    if (job->old->min_quorum > APP_MAX_QUORUM)
        return fail(error, ERROR_INPUT, "its quorum is above %d", APP_MAX_QUORUM);
    if (!old_document_parse(arena, job->old->xml_doc, "workunit", &job->document, error))
        return false;
    LIST_EACH (child, job->document.body->children)
        if (!changes_no_result(child))
            return fail(error, ERROR_INPUT, "Tender sends no <%s>", child->tag);
    if (!import_inputs_fit(&job->app->input, &job->document))
        return fail(error, ERROR_INPUT, "it has other inputs than the app's template");
    if (!outputs_fit(moving, job))
        return fail(error, ERROR_INPUT,
                    "%s is missing, or has other outputs than the app's template",
                    job->old->result_template_file);
    job->row.text.args = old_child_text(job->document.body, "command_line");
    return job_args_check(job->row.text.args, error) &&
           import_inputs_find(moving->import, arena, job, error);
}

static bool plan(const struct moving *moving, struct arena *arena, const struct old_workunit *old,
                 struct moved_job *job_r, GError **error)
{
    *job_r = (struct moved_job){
        .old = old,
        .app = import_app(moving->import, old->appid),
        .row = {.text = {old->name, "", ""},
                .size = {CLAMP(old->rsc_fpops_est, 1, JOB_MAX_FIGURE),
                         CLAMP(old->rsc_memory_bound, 1, JOB_MAX_FIGURE),
                         CLAMP(old->rsc_disk_bound, 1, JOB_MAX_FIGURE)}},
    };
    if (!job_r->app)
        return fail(error, ERROR_INPUT, "its app is not carried over");
    if (!text_is_name(old->name))
        return fail(error, ERROR_INPUT, "for its name, %s", NAME_RULE);
    return moved_job_plan(moving->import, arena, job_r, error) &&
           (!progress_undecided(&job_r->row.progress) ||
            check_sendable(moving, arena, job_r, error));
}

static bool add_batch(struct moving *moving, const struct moved_job *job, const char *name,
                      GError **error)
{
    struct arena *arena = moving->import->cli->arena;
    struct moved_batch *batch = job->batch;
    struct old_batch old;
    bool is_new;

    batch->priority = G_MININT;
    batch->queues =
        arena_own(arena, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
    if (!old_db_batch(moving->import->old, job->old->batch, &old, error) ||
        !db_batch_add(moving->db, name, job->app->id, moving->import->now, &batch->id, error) ||
        !db_batch_adopt(moving->db, batch->id, name,
                        old.user_id ? arena_printf(arena, "user-%ld", old.user_id)
                                    : DEFAULT_SUBMITTER,
                        &is_new, error))
        return false;
    if (old.unsubmitted) {
        db_import_pause_batch(moving->db, batch->id);
        report_name(moving->import->report, NOTE_TO_DO,
                    "these batches were not yet submitted, and are paused",
                    "tender batch resume %s", name);
    }
    report_count(moving->import->report, NOTE_CARRIED, "batches", 1);
    return db_import_submitter_id(moving->db, batch->id, &batch->submitter_id, error);
}

static bool join_batch(struct moving *moving, struct moved_job *job, GError **error)
{
    struct arena *arena = moving->import->cli->arena;
    g_autofree char *name = g_strdup_printf("%.160s-%ld", job->app->name, job->old->batch);

    if (!(job->batch = g_hash_table_lookup(moving->batches, name))) {
        job->batch = arena_make(arena, struct moved_batch, 1);
        g_hash_table_insert(moving->batches, arena_text(arena, name), job->batch);
        if (!add_batch(moving, job, name, error))
            return false;
    }
    job->row.batch_id = job->batch->id;
    if (job->old->priority > job->batch->priority) {
        job->batch->priority = MIN(job->old->priority, G_MAXINT);
        db_batch_set_priority(moving->db, job->batch->id, (int)job->batch->priority);
    }
    return true;
}

static bool find_queue(struct db *db, const struct moved_job *job, int64_t *id_r, GError **error)
{
    struct queue_key key = {job->batch->id, QUEUE_FRESH, job_size_class(job->row.size), 0};
    void *size_class = GINT_TO_POINTER(key.size_class);

    *id_r = (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(job->batch->queues, size_class));
    if (!*id_r && !db_queue_open(db, key, id_r, error))
        return false;
    g_hash_table_insert(job->batch->queues, size_class, GSIZE_TO_POINTER(*id_r));
    return true;
}

/* What a run of one batch's jobs adds to the database. */
struct run {
    LIST(struct imported_job) jobs;
    LIST(struct ready_copy) ready;
    Events events; /* by which the life cycle makes the copies that a job lacks */
    struct moved_rows copies;
};

static bool add_job(struct moving *moving, struct arena *arena, struct moved_job *job,
                    struct run *run, GError **error)
{
    struct import *import = moving->import;
    const struct progress *progress = &job->row.progress;
    int64_t last_id = task_id_of(job->row.id, (int)strlen(progress->marks) - 1);
    bool undecided = progress_undecided(progress);

    if ((undecided && !import_inputs_add(import, moving->inputs, arena, job, error)) ||
        !moved_job_add_copies(import, arena, job, job->batch->submitter_id, &run->copies, error))
        return false;
    *LIST_ADD(arena, run->jobs) = job->row;
    report_count(import->report, NOTE_CARRIED, "workunits", 1);
    if (undecided && job->old->min_quorum < job->app->quorum && !job->app->adaptive)
        report_name(import->report, NOTE_CHANGED, "jobs that get their app's higher quorum", "%s",
                    job->old->name);
    if (job->copies.count > 0) {
        *LIST_ADD(arena, run->events) = (struct event){0, EVENT_AGAIN, last_id};
        return true;
    }
    struct ready_copy *copy = LIST_ADD(arena, run->ready);

    copy->task_id = last_id;
    return find_queue(moving->db, job, &copy->queue_id, error);
}

static bool store_run(struct moving *moving, struct arena *arena, struct moved_job *jobs,
                      size_t count, GError **error)
{
    struct db *db = moving->db;
    struct run run = {0};
    int64_t first_id;

    if (!db_job_ids_reserve(db, (int64_t)count, &first_id, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        jobs[i].row.id = first_id + (int64_t)i;
        if (!add_job(moving, arena, &jobs[i], &run, error))
            return false;
    }
    db_import_jobs(db, run.jobs.items, count);
    db_batch_grow(db, jobs->batch->id, first_id, (int64_t)count);
    db_queue_add(db, run.ready.items, run.ready.count);
    db_import_replicas(db, run.copies.replicas.items, run.copies.replicas.count);
    db_tasks_issue(db, run.copies.tasks.items, run.copies.tasks.count);
    db_tasks_end(db, run.copies.results.items, run.copies.results.count, moving->import->now);
    db_events_add(db, jobs->app->id, run.events);
    return db_send(db, error);
}

static int by_batch(const void *left, const void *right)
{
    const struct moved_job *a = left, *b = right;
    int order = compare_int64(a->batch->id, b->batch->id);

    return order ? order : compare_int64(a->old->id, b->old->id);
}

static bool store_page(struct moving *moving, struct arena *arena, OldWorkunits workunits,
                       GError **error)
{
    MovedJobs jobs = {0};

    LIST_EACH (old, workunits) {
        g_autoptr(GError) problem = NULL;
        struct moved_job job;

        if (!plan(moving, arena, old, &job, &problem)) {
            report_name(moving->import->report, NOTE_LOST, "workunits", "%s: %s", old->name,
                        problem->message);
        } else if (job.copies.count > 0 || job.row.progress.state == JOB_OPEN) {
            if (!join_batch(moving, &job, error))
                return false;
            *LIST_ADD(arena, jobs) = job;
        }
    }
    LIST_SORT(jobs, by_batch);
    for (size_t start = 0, end = 1; start < jobs.count; end++) {
        if (end < jobs.count && jobs.items[end].batch == jobs.items[start].batch)
            continue;
        if (!store_run(moving, arena, &jobs.items[start], end - start, error))
            return false;
        start = end;
    }
    return true;
}

/* Takes pages for as long as one input store should last. Sets *last_id to -1 after the last. */
static bool store_pages(struct moving *moving, int64_t *last_id, int64_t *done, GError **error)
{
    g_autoptr(InputStore) inputs = moving->inputs = input_store_new(moving->import->cli, NULL);

    for (int64_t until = *done + JOBS_PER_STORE; *done < until && *last_id >= 0;) {
        g_autoptr(Arena) arena = arena_new();
        OldWorkunits workunits;

        if (!old_db_workunits(moving->import->old, arena, *last_id, &workunits, error) ||
            !store_page(moving, arena, workunits, error))
            return false;
        *last_id = workunits.count > 0 ? workunits.items[workunits.count - 1].id : -1;
        output_progress("workunits", *done += (int64_t)workunits.count, 0);
    }
    return input_store_publish(inputs, error);
}

bool import_jobs(struct import *import, GError **error)
{
    g_autoptr(GHashTable) batches = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) templates = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct moving moving = {import, import->cli->db, .batches = batches, .templates = templates};

    for (int64_t last_id = 0, done = 0; last_id >= 0;)
        if (!store_pages(&moving, &last_id, &done, error))
            return false;
    db_import_watch_deadlines(moving.db);
    return true;
}
