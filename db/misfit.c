#include "db/misfit.h"

#include "db/sql.h"
#include "model/batch.h"

#define SAMPLE_JOBS 20000
#define SAMPLE_JOBS_PER_QUEUE 2000

typedef LIST(struct misfit) Suspects;

static GPtrArray *new_answers(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)sql_rows_free);
}

/* Of one queue's sample, the jobs that need the most memory and the most disk. */
static void add_largest(struct sql_rows *rows, struct arena *arena, Suspects *suspects)
{
    struct misfit memory = {0}, disk = {0};

    while (sql_next(rows)) {
        struct misfit job = {.batch_id = sql_int64(rows)};

        job.job = sql_text(rows, arena);
        job.size.memory_bytes = sql_real(rows);
        job.size.disk_bytes = sql_real(rows);
        if (job.size.memory_bytes > memory.size.memory_bytes)
            memory = job;
        if (job.size.disk_bytes > disk.size.disk_bytes)
            disk = job;
    }
    if (memory.job)
        *LIST_ADD(arena, *suspects) = memory;
    if (disk.job != memory.job)
        *LIST_ADD(arena, *suspects) = disk;
}

/* In order of batch. */
static bool find_suspects(struct db *db, struct arena *arena, int64_t batch_id,
                          Suspects *suspects_r, GError **error)
{
    g_autoptr(GPtrArray) heads = new_answers();
    g_autoptr(SqlRows) queues =
        sql_query(db, error,
                  "SELECT STRAIGHT_JOIN queue.id FROM batch JOIN queue ON batch_id = batch.id "
                  "WHERE (%ld = 0 OR batch.id = %ld) AND jobs > done + failed + cancelled "
                  "AND state <> %d AND kind <> %d ORDER BY batch.id",
                  batch_id, batch_id, BATCH_CANCELLED, QUEUE_SPARE);

    if (!queues)
        return false;
    int64_t each = SAMPLE_JOBS / MAX(1, sql_rows_matched(queues));

    while (sql_next(queues)) {
        sql_add(db,
                "SELECT STRAIGHT_JOIN batch_id, name, memory_bytes, disk_bytes FROM ready "
                "JOIN job ON job.id = task_id DIV %d WHERE queue_id = %ld ORDER BY task_id "
                "LIMIT %ld",
                JOB_MAX_COPIES, sql_int64(queues), CLAMP(each, 1, SAMPLE_JOBS_PER_QUEUE));
        g_ptr_array_add(heads, sql_rows(db));
    }
    if (!db_send(db, error))
        return false;
    for (guint i = 0; i < heads->len; i++)
        add_largest(heads->pdata[i], arena, suspects_r);
    return true;
}

static bool keep_unfit(struct db *db, struct arena *arena, Suspects suspects,
                       struct misfits *misfits, GError **error)
{
    g_autoptr(GPtrArray) hosts = new_answers();
    int64_t last_batch_id = 0;

    LIST_EACH (job, suspects) {
        sql_add(db,
                "SELECT 1 FROM host_profile WHERE usable_memory >= %g AND usable_disk >= %g "
                "LIMIT 1",
                job->size.memory_bytes, job->size.disk_bytes);
        g_ptr_array_add(hosts, sql_rows(db));
    }
    if (!db_send(db, error))
        return false;
    for (size_t i = 0; i < suspects.count; i++) {
        if (!sql_next(hosts->pdata[i]) && suspects.items[i].batch_id != last_batch_id) {
            *LIST_ADD(arena, misfits->examples) = suspects.items[i];
            last_batch_id = suspects.items[i].batch_id;
        }
    }
    return true;
}

bool db_misfits(struct db *db, struct arena *arena, int64_t batch_id, struct misfits *misfits_r,
                GError **error)
{
    g_autoptr(SqlRows) most =
        sql_query(db, error, "SELECT MAX(usable_memory), MAX(usable_disk) FROM host_profile");
    Suspects suspects = {0};

    *misfits_r = (struct misfits){0};
    if (!most || !sql_next(most))
        return false;
    misfits_r->most_memory_bytes = sql_real(most);
    misfits_r->most_disk_bytes = sql_real(most);
    return misfits_r->most_memory_bytes == 0 ||
           (find_suspects(db, arena, batch_id, &suspects, error) &&
            keep_unfit(db, arena, suspects, misfits_r, error));
}
