#include "db/submitter.h"

#include "db/sql.h"
#include "model/task.h"

#define SAMPLE_BATCHES 100
#define SAMPLE_SPANS 10    /* of each batch */
#define SAMPLE_RESULTS 200 /* of each batch */

void db_submitter_set_share(struct db *db, const char *name, double share)
{
    sql_add(
        db,
        "INSERT INTO submitter (name, share) VALUES (%s, %g) ON DUPLICATE KEY UPDATE share = %g",
        name, share, share);
}

static bool sample_batch(struct db *db, int64_t batch_id, struct memory_sample *sample,
                         GError **error)
{
    g_autoptr(SqlRows) spans = sql_query(db, error,
                                         "SELECT first_job_id, last_job_id FROM batch_span "
                                         "WHERE batch_id = %ld ORDER BY 1 LIMIT %d",
                                         batch_id, SAMPLE_SPANS);

    if (!spans)
        return false;
    sql_list(db,
             "SELECT STRAIGHT_JOIN memory_bytes, peak_memory_bytes FROM ({ UNION ALL }) AS few "
             "JOIN job ON job.id = task_id DIV %d WHERE outcome = %d AND peak_memory_bytes > 0",
             JOB_MAX_COPIES, OUTCOME_SUCCESS);
    g_autoptr(SqlRows) results = sql_rows(db);

    while (sql_next(spans)) {
        int64_t first = task_id_of(sql_int64(spans), 0);
        int64_t end = task_id_of(sql_int64(spans) + 1, 0);

        sql_item(db,
                 "(SELECT task_id, outcome, peak_memory_bytes FROM result WHERE task_id >= %ld "
                 "AND task_id < %ld ORDER BY task_id DESC LIMIT %ld)",
                 first, end, SAMPLE_RESULTS / sql_rows_matched(spans));
    }
    if (!db_send(db, error))
        return false;
    while (sql_next(results)) {
        double asked = sql_real(results);
        double peak = sql_real(results);

        if (sample->results++ == 0 || peak / asked > sample->peak_bytes / sample->asked_bytes) {
            sample->asked_bytes = asked;
            sample->peak_bytes = peak;
        }
    }
    return true;
}

bool db_memory_samples(struct db *db, struct arena *arena, MemorySamples *samples_r, GError **error)
{
    g_autoptr(SqlRows) batches =
        sql_query(db, error,
                  "SELECT batch.id, batch.name, submitter.name FROM batch JOIN submitter "
                  "ON submitter.id = submitter_id "
                  "ORDER BY jobs > done + failed + cancelled DESC, done > 0 DESC, batch.id DESC "
                  "LIMIT %d",
                  SAMPLE_BATCHES);

    *samples_r = (MemorySamples){0};
    while (batches && sql_next(batches)) {
        int64_t batch_id = sql_int64(batches);
        struct memory_sample sample = {.batch = sql_text(batches, arena)};

        sample.submitter = sql_text(batches, arena);
        if (!sample_batch(db, batch_id, &sample, error))
            return false;
        if (sample.results > 0)
            *LIST_ADD(arena, *samples_r) = sample;
    }
    return batches;
}
