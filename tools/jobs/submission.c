#include "tools/jobs/submission.h"

#include "base/clock.h"
#include "db/app.h"
#include "db/batch_view.h"
#include "db/generation.h"
#include "db/queue.h"
#include "db/submit.h"
#include "proto/template.h"
#include "tools/cli/output.h"
#include "tools/jobs/spool.h"

#include <math.h>

#define CHUNK_JOBS 3600
#define CHUNK_BYTES (4 << 20)
#define ATTEMPTS 5
#define PAGE_IDS 4096

/* One attempt at the transaction. */
struct pass {
    struct submission *submission;
    struct db *db;
    int64_t first_id, done;
    bool batch_is_ours;
    /* Whether to ask which names exist before inserting. Asking costs half as much as inserting,
     * so it is done only while the answers are useful. */
    bool look_first;
    GHashTable *skipped; /* a bit for each job that was there already, in pages of PAGE_IDS */
};

typedef LIST(struct spooled_job) Chunk;

static bool check_batch(const struct submission *submission, const struct batch_view *batch,
                        GError **error)
{
    if (batch->row.state == BATCH_CANCELLED)
        return fail(error, ERROR_INPUT, "batch %s was cancelled; choose another --batch",
                    batch->row.name);
    if (batch->row.app_id != submission->app->id)
        return fail(error, ERROR_INPUT, "batch %s is for app %s; choose another --batch",
                    batch->row.name, batch->app);
    if (submission->submitter && !g_str_equal(submission->submitter, batch->submitter))
        return fail(error, ERROR_INPUT, "batch %s belongs to submitter %s; choose another --batch",
                    batch->row.name, batch->submitter);
    return true;
}

bool submission_check_batch(struct submission *submission, GError **error)
{
    const struct cli *cli = submission->cli;
    struct batch_view batch = {0};

    if (submission->batch && !db_batch_view(cli->db, cli->arena, submission->batch, &batch, error))
        return false;
    submission->batch_id = batch.row.id;
    return batch.row.id == 0 || check_batch(submission, &batch, error);
}

static bool open_queues(struct submission *submission, GError **error)
{
    GHashTableIter each;
    void *size_class;

    g_hash_table_iter_init(&each, submission->queues);
    while (g_hash_table_iter_next(&each, &size_class, NULL)) {
        struct queue_key key = {submission->batch_id, QUEUE_FRESH, GPOINTER_TO_INT(size_class), 0};
        int64_t id;

        if (!db_queue_open(submission->cli->db, key, &id, error))
            return false;
        g_hash_table_iter_replace(&each, GSIZE_TO_POINTER(id));
    }
    return true;
}

/* A short transaction, for what others would otherwise wait on throughout the long one. */
static bool prepare(struct db *db, void *context, GError **error)
{
    struct pass *pass = context;
    struct submission *submission = pass->submission;

    return submission_check_batch(submission, error) &&
           (submission->batch_id == 0 || open_queues(submission, error)) &&
           db_job_ids_reserve(db, submission->listed, &pass->first_id, error);
}

static bool add_batch(struct pass *pass, GError **error)
{
    struct submission *submission = pass->submission;
    /* Until it has an id to be named after. No user's name starts with a dot. */
    const char *name = submission->batch
                           ? submission->batch
                           : arena_printf(submission->cli->arena, ".%ld", pass->first_id);

    pass->batch_is_ours = true;
    return db_batch_add(pass->db, name, submission->app->id, clock_now(), &submission->batch_id,
                        error) &&
           open_queues(submission, error);
}

static bool fail_repeated(const struct pass *pass, const struct spooled_job *job, GError **error)
{
    FILE *spool = pass->submission->spool;

    if (!spool_rewind(spool, error))
        return false;
    for (;;) {
        g_autoptr(Arena) arena = arena_new();
        struct spooled_job first;

        if (!spool_read(spool, arena, &first, error))
            return false;
        if (g_str_equal(first.text.name, job->text.name))
            return fail(error, ERROR_INPUT, "line %ld: the name %s is already used on line %ld",
                        job->line, job->text.name, first.line);
    }
}

/* The database keeps 15 digits. */
static bool same_figure(double a, double b)
{
    return fabs(a - b) <= 1e-12 * a;
}

static bool same_inputs(const char *a, const char *b)
{
    struct job_input one, other;

    while (job_inputs_next(&a, &one))
        if (!job_inputs_next(&b, &other) || !g_str_equal(one.name, other.name))
            return false;
    return !*b;
}

static const char *difference(const struct app *app, const struct spooled_job *job,
                              const struct known_job *known)
{
    if (known->app_id != app->id)
        return "another app";
    if (!g_str_equal(job->text.args, known->text.args))
        return "other args";
    if (!same_inputs(job->text.inputs, known->text.inputs))
        return "other inputs";
    if (!same_figure(job->size.fpops, known->size.fpops) ||
        !same_figure(job->size.memory_bytes, known->size.memory_bytes) ||
        !same_figure(job->size.disk_bytes, known->size.disk_bytes))
        return "other fpops, memory or disk";
    return NULL;
}

/* The byte of `skipped` that holds this job's bit. */
static guint8 *skipped_byte(const struct pass *pass, int64_t job_id)
{
    void *key = GSIZE_TO_POINTER(job_id / PAGE_IDS);
    guint8 *page = g_hash_table_lookup(pass->skipped, key);

    if (!page)
        g_hash_table_insert(pass->skipped, key, page = g_malloc0(PAGE_IDS / 8));
    return &page[job_id % PAGE_IDS / 8];
}

static bool skip_known(const struct pass *pass, const struct spooled_job *job,
                       const struct known_job *known, GError **error)
{
    struct submission *submission = pass->submission;
    const char *other = difference(submission->app, job, known);
    bool is_ours = known->id >= pass->first_id && known->id < pass->first_id + submission->added;
    guint8 *byte = skipped_byte(pass, known->id);
    guint8 bit = (guint8)(1 << known->id % 8);

    if (is_ours || *byte & bit)
        return fail_repeated(pass, job, error);
    *byte |= bit;
    submission->failed += known->state == JOB_FAILED;
    submission->cancelled += known->state == JOB_CANCELLED;
    return !other || fail(error, ERROR_INPUT,
                          "line %ld: a job named %s exists, with %s; give this one a new name",
                          job->line, job->text.name, other);
}

/* Leaves in the chunk only the jobs whose names are free. */
static bool drop_known(struct pass *pass, struct arena *arena, Chunk *chunk, GError **error)
{
    const char **names = arena_make(arena, const char *, chunk->count);
    g_autoptr(GHashTable) free_names = g_hash_table_new(g_str_hash, g_str_equal);
    size_t kept = 0;

    for (size_t i = 0; i < chunk->count; i++)
        names[i] = chunk->items[i].text.name;
    GHashTable *existing = db_jobs_named(pass->db, arena, names, chunk->count, error);

    if (!existing)
        return false;
    LIST_EACH (job, *chunk) {
        const struct known_job *known = g_hash_table_lookup(existing, job->text.name);

        if (known && !skip_known(pass, job, known, error))
            return false;
        if (!known && !g_hash_table_add(free_names, (void *)job->text.name))
            return fail_repeated(pass, job, error);
        if (!known)
            chunk->items[kept++] = *job;
    }
    pass->look_first = kept < chunk->count;
    chunk->count = kept;
    return true;
}

static bool insert_chunk(struct pass *pass, struct arena *arena, const Chunk *chunk, GError **error)
{
    struct submission *submission = pass->submission;
    struct new_job *jobs = arena_make(arena, struct new_job, chunk->count);

    for (size_t i = 0; i < chunk->count; i++) {
        const struct spooled_job *job = &chunk->items[i];
        void *queue =
            g_hash_table_lookup(submission->queues, GINT_TO_POINTER(job_size_class(job->size)));

        jobs[i] = (struct new_job){pass->first_id + submission->added + (int64_t)i,
                                   (int64_t)GPOINTER_TO_SIZE(queue), job->text, job->size};
    }
    if (!db_jobs_add(pass->db, submission->batch_id, jobs, chunk->count, error))
        return false;
    LIST_EACH (job, *chunk)
        input_store_use(submission->inputs, job->text.inputs);
    submission->added += (int64_t)chunk->count;
    return true;
}

static bool store_chunk(struct pass *pass, struct arena *arena, Chunk *chunk, GError **error)
{
    for (int attempt = 1;; attempt++) {
        g_autoptr(GError) failure = NULL;

        if (pass->look_first && !drop_known(pass, arena, chunk, error))
            return false;
        if (insert_chunk(pass, arena, chunk, &failure))
            return true;
        if (attempt == ATTEMPTS || !error_is(failure, ERROR_DB_CONFLICT)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        pass->look_first = true;
    }
}

static bool store_next_chunk(struct pass *pass, GError **error)
{
    const struct submission *submission = pass->submission;
    g_autoptr(Arena) arena = arena_new();
    Chunk chunk = {0};

    for (size_t bytes = 0;
         pass->done < submission->listed && chunk.count < CHUNK_JOBS && bytes < CHUNK_BYTES;
         pass->done++) {
        struct spooled_job *job = LIST_ADD(arena, chunk);

        if (!spool_read(submission->spool, arena, job, error))
            return false;
        bytes += strlen(job->text.args) + strlen(job->text.inputs);
    }
    return store_chunk(pass, arena, &chunk, error);
}

static const char *new_batch_name(const struct submission *submission)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *day = g_date_time_format(now, "%Y%m%d");

    return arena_printf(submission->cli->arena, "%.160s-%s-%ld", submission->app->name, day,
                        submission->batch_id);
}

/* `tender app set` sees no open jobs until the commit, so it may have changed their number. */
static bool check_inputs(const struct submission *submission, GError **error)
{
    const struct cli *cli = submission->cli;
    struct input_template now = {0};
    struct span xml;

    if (!db_app_hold_input_template(cli->db, cli->arena, submission->app->id, &xml, error) ||
        (xml.length > 0 && !template_parse_input(cli->arena, xml, &now, error)))
        return false;
    return template_job_inputs(&now) == template_job_inputs(&submission->app->input) ||
           fail(error, ERROR_INPUT,
                "the number of inputs of app %s has just been changed; check the list against it",
                submission->app->name);
}

/* The end of the transaction: from here on others may wait for it. */
static bool publish(struct pass *pass, GError **error)
{
    struct submission *submission = pass->submission;
    const char *name = submission->batch ? submission->batch : new_batch_name(submission);
    const char *submitter = submission->submitter ? submission->submitter : DEFAULT_SUBMITTER;
    bool submitter_is_new = false;

    if (!input_store_publish(submission->inputs, error))
        return false;
    db_batch_grow(pass->db, submission->batch_id, pass->first_id, submission->added);
    /* An existing batch is locked now, and may have been cancelled meanwhile. */
    if (pass->batch_is_ours ? !db_batch_adopt(pass->db, submission->batch_id, name, submitter,
                                              &submitter_is_new, error)
                            : !submission_check_batch(submission, error))
        return false;
    if (!check_inputs(submission, error))
        return false;
    if (submission->has_priority)
        db_batch_set_priority(pass->db, submission->batch_id, submission->priority);
    if (submitter_is_new)
        db_catalog_changed(pass->db);
    db_batch_queues_changed(pass->db, submission->batch_id);
    if (!db_commit(pass->db, error))
        return false;
    submission->batch = name;
    return true;
}

static bool attempt_store(struct submission *submission, GError **error)
{
    g_autoptr(GHashTable) skipped = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct pass pass = {.submission = submission,
                        .db = submission->cli->db,
                        .look_first = true,
                        .skipped = skipped};

    submission->added = submission->failed = submission->cancelled = 0;
    input_store_forget_uses(submission->inputs);
    if (!spool_rewind(submission->spool, error) || !db_transact(pass.db, prepare, &pass, error))
        return false;
    db_begin(pass.db);
    if (submission->batch_id == 0 && !add_batch(&pass, error))
        return false;
    while (pass.done < submission->listed) {
        if (!store_next_chunk(&pass, error))
            return false;
        output_progress("jobs stored", pass.done, submission->listed);
    }
    return submission->added == 0 || publish(&pass, error);
}

bool submission_store(struct submission *submission, GError **error)
{
    for (int attempt = 1;; attempt++) {
        g_autoptr(GError) failure = NULL;
        bool stored = attempt_store(submission, &failure);

        /* After success, this drops the batch that no new job came to. */
        db_rollback(submission->cli->db);
        if (stored)
            return true;
        /* Another submission crossed this one's names, or made the batch first. */
        if (attempt == ATTEMPTS ||
            !(error_is(failure, ERROR_DB_BUSY) || error_is(failure, ERROR_DB_CONFLICT))) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
    }
}
