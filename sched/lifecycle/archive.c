/* Moves the results of batches that ended long ago to PATH_ARCHIVE/BATCH/FIRST_TASK.jsonl.gz.
 * A file is durable before its rows are deleted; after a crash in between it is written again. */
#include "base/descriptor.h"
#include "base/folder.h"
#include "base/gzip.h"
#include "base/service.h"
#include "db/batch_chore.h"
#include "db/cleanup.h"
#include "lifecycle/duties.h"
#include "lifecycle/outputs.h"

#include <gio/gio.h>
#include <jansson.h>

static json_t *result_json(const struct catalog *catalog, struct arena *arena,
                           const struct archived_result *result)
{
    const struct version *version = catalog_version(catalog, result->version_id);
    struct span text = result->stderr_out;
    json_t *line = json_pack(
        "{s:s, s:i, s:s, s:I, s:I, s:s?, s:I, s:I, s:i, s:f, s:f, s:f, s:f}", "job",
        result->job_name, "copy", task_copy(result->task_id), "verdict", mark_name(result->mark),
        "host", (json_int_t)result->host_id, "account", (json_int_t)result->account_id, "version",
        version ? version_label(arena, version) : NULL, "sent_time", (json_int_t)result->sent_time,
        "end_time", (json_int_t)result->end_time, "exit_status", result->exit_status, "avg_ncpus",
        result->avg_ncpus, "cpu_seconds", result->cpu_seconds, "elapsed_seconds",
        result->elapsed_seconds, "peak_memory_bytes", result->peak_memory_bytes);

    /* JSON holds only UTF-8. */
    if (json_object_set_new(line, "stderr", json_stringn(text.bytes, text.length)) != 0) {
        g_autofree char *coded = g_base64_encode((const guchar *)text.bytes, text.length);

        json_object_set_new(line, "stderr_base64", json_string(coded));
    }
    return line;
}

static bool pack(const struct catalog *catalog, struct arena *arena, ArchivedResults results,
                 GOutputStream *packed, GError **error)
{
    g_autoptr(GOutputStream) lines = gzip_writer(packed, GZIP_USUAL);

    LIST_EACH (result, results) {
        json_t *line = result_json(catalog, arena, result);
        g_autofree char *text = json_dumps(line, JSON_REAL_PRECISION(15));

        json_decref(line);
        if (!text)
            return fail(error, ERROR_SYSTEM, "cannot write job %s as JSON", result->job_name);
        if (!g_output_stream_printf(lines, NULL, NULL, error, "%s\n", text))
            return false;
    }
    return g_output_stream_close(lines, NULL, error);
}

static bool write_file(const struct catalog *catalog, struct arena *arena,
                       const struct batch *batch, ArchivedResults results, GError **error)
{
    const char *folder = arena_printf(arena, PATH_ARCHIVE "/%s", batch->name);
    const char *path = arena_printf(arena, "%s/%015ld.jsonl.gz", folder, results.items->task_id);
    g_autoptr(GOutputStream) packed = g_memory_output_stream_new_resizable();
    GMemoryOutputStream *memory = G_MEMORY_OUTPUT_STREAM(packed);

    if (!folder_make(folder, 0755, error))
        return false;
    return pack(catalog, arena, results, packed, error) &&
           g_file_set_contents(path, g_memory_output_stream_get_data(memory),
                               (gssize)g_memory_output_stream_get_data_size(memory), error) &&
           outputs_sync(folder, syncfs, error);
}

/* Archives the next file's worth, and moves *next past it. Sets *waits instead if one of its
 * jobs has a result still to be judged, or has been retried. */
static bool archive_some(const struct round *round, const struct batch *batch, int64_t *next,
                         int64_t last, bool *waits, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    Ids task_ids, unsettled;
    ArchivedResults results = {0};

    db_begin_snapshot(round->db);
    if (!db_results_next(round->db, arena, *next, last, &task_ids, error) ||
        !db_jobs_unsettled(round->db, arena, ids_of_jobs(arena, task_ids), &unsettled, error) ||
        (unsettled.count == 0 && !db_results_read(round->db, arena, task_ids, &results, error)) ||
        !db_commit(round->db, error))
        return false;
    *waits = unsettled.count > 0 || service_stopping();
    *next = 1 + (task_ids.count ? task_ids.items[task_ids.count - 1] : last);
    return results.count == 0 || (write_file(round->catalog, arena, batch, results, error) &&
                                  db_results_delete(round->db, task_ids, error));
}

static bool archive_batch(const struct round *round, const struct batch *batch, GError **error)
{
    JobRanges ranges;
    bool waits = false;

    if (batch_open_jobs(batch) > 0)
        return db_batch_set_phase(round->db, batch, PHASE_BULK, error);
    if (!db_batch_job_ranges(round->db, round->arena, batch->id, &ranges, error) ||
        !db_tasks_any(round->db, ranges, &waits, error))
        return false;
    LIST_EACH (range, ranges) {
        int64_t next = task_id_of(range->first, 0), last = task_last_id(range->last);

        while (next <= last && !waits)
            if (!archive_some(round, batch, &next, last, &waits, error))
                return false;
    }
    return waits || db_batch_set_phase(round->db, batch, PHASE_ARCHIVED, error);
}

bool archive(struct round *round, GError **error)
{
    int64_t ended_by = round->now - (int64_t)round->catalog->settings.lifecycle.archive_seconds;
    g_auto(Descriptor) lock = -1;
    Batches batches;

    if (!db_batches_in_phase(round->db, round->arena, PHASE_ENDED, ended_by, &batches, error) ||
        (batches.count > 0 && !outputs_lock(0, &lock, error)))
        return false;
    LIST_EACH (batch, batches)
        if (lock >= 0 && !service_stopping() && !archive_batch(round, batch, error))
            return false;
    return true;
}
