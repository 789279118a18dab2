#include "db/misfit.h"

#include "db/sql.h"
#include "model/batch.h"

#define SAMPLE_JOBS 20000
#define SAMPLE_JOBS_PER_QUEUE 2000
#define SAMPLE_LARGE_HOSTS 50
#define SAMPLE_NEW_HOSTS 400

static bool read_barred(struct db *db, struct job_brief *job, GError **error)
{
    g_autoptr(SqlRows) rows = sql_query(
        db, error, "SELECT account_id FROM replica WHERE job_id = %ld", task_job_id(job->task_id));

    while (rows && sql_next(rows))
        job_brief_bar(job, sql_int64(rows));
    return rows != NULL;
}

/* `next` comes with all that the queue's jobs have in common. */
static bool add_largest(struct db *db, struct arena *arena, struct suspect next, int64_t limit,
                        Suspects *suspects, GError **error)
{
    g_autoptr(SqlRows) rows =
        sql_query(db, error,
                  "SELECT STRAIGHT_JOIN task_id, name, fpops, memory_bytes, disk_bytes FROM ready "
                  "FORCE INDEX (PRIMARY) JOIN job ON job.id = task_id DIV %d WHERE queue_id = %ld "
                  "ORDER BY task_id "
                  "LIMIT %ld",
                  JOB_MAX_COPIES, next.job.queue_id, limit);
    struct suspect largest[3] = {0};
    double most[G_N_ELEMENTS(largest)] = {0};

    while (rows && sql_next(rows)) {
        next.job.task_id = sql_int64(rows);
        next.name = sql_text(rows, arena);
        next.job.size.fpops = sql_real(rows);
        next.job.size.memory_bytes = sql_real(rows);
        next.job.size.disk_bytes = sql_real(rows);

        double needs[] = {next.job.size.memory_bytes, next.job.size.disk_bytes,
                          next.job.size.fpops};
        for (size_t i = 0; i < G_N_ELEMENTS(largest); i++) {
            if (needs[i] > most[i]) {
                most[i] = needs[i];
                largest[i] = next;
            }
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(largest) && largest[i].name; i++) {
        if (i > 0 && largest[i].name == largest[i - 1].name)
            continue;
        if (next.lane.kind == QUEUE_STARTED && !read_barred(db, &largest[i].job, error))
            return false;
        *LIST_ADD(arena, *suspects) = largest[i];
    }
    return rows != NULL;
}

bool db_misfit_suspects(struct db *db, struct arena *arena, int64_t batch_id, Suspects *suspects_r,
                        GError **error)
{
    g_autoptr(SqlRows) queues = sql_query(
        db, error,
        "SELECT STRAIGHT_JOIN queue.id, batch_id, app_id, kind, hr_class FROM batch "
        "JOIN queue ON batch_id = batch.id WHERE (%ld = 0 OR batch.id = %ld) "
        "AND jobs > done + failed + cancelled AND state <> %d AND kind <> %d ORDER BY batch.id",
        batch_id, batch_id, BATCH_CANCELLED, QUEUE_SPARE);

    *suspects_r = (Suspects){0};
    while (queues && sql_next(queues)) {
        int64_t each = CLAMP(SAMPLE_JOBS / sql_rows_matched(queues), 1, SAMPLE_JOBS_PER_QUEUE);
        struct suspect common = {.job.queue_id = sql_int64(queues)};

        common.job.batch_id = sql_int64(queues);
        common.lane.app_id = sql_int64(queues);
        common.lane.kind = sql_int64(queues);
        common.lane.hr_class = sql_int64(queues);
        if (!add_largest(db, arena, common, each, suspects_r, error))
            return false;
    }
    return queues != NULL;
}

bool db_misfit_hosts(struct db *db, struct arena *arena, SampleHosts *hosts_r, GError **error)
{
    g_autoptr(SqlRows) rows =
        sql_query(db, error,
                  "SELECT STRAIGHT_JOIN host_id, authenticator, UNCOMPRESS(request) FROM ("
                  "(SELECT host_id FROM host_profile FORCE INDEX (usable_memory) "
                  "ORDER BY usable_memory DESC LIMIT %d) UNION "
                  "(SELECT host_id FROM host_profile FORCE INDEX (usable_disk) "
                  "ORDER BY usable_disk DESC LIMIT %d) UNION "
                  "(SELECT host_id FROM host_profile ORDER BY host_id DESC LIMIT %d)) AS few "
                  "JOIN host_profile USING (host_id) JOIN account ON account.id = account_id "
                  "ORDER BY usable_memory DESC, host_id",
                  SAMPLE_LARGE_HOSTS, SAMPLE_LARGE_HOSTS, SAMPLE_NEW_HOSTS);

    *hosts_r = (SampleHosts){0};
    while (rows && sql_next(rows)) {
        struct sample_host *host = LIST_ADD(arena, *hosts_r);

        host->id = sql_int64(rows);
        host->authenticator = sql_text(rows, arena);
        host->request = span_of(sql_text(rows, arena));
    }
    return rows != NULL;
}
