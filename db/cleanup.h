/* Finding what is no longer needed: input files, uploads and old results. */
#pragma once

#include "db/job_record.h"

/* In a transaction: locks some input files that no job uses, and queues deleting their rows. */
bool db_inputs_take_unused(struct db *db, struct arena *arena, int limit, Names *names_r,
                           GError **error);

/* Gives each file that has no row one with no uses. */
bool db_inputs_list_strays(struct db *db, Names names, GError **error);

struct archived_result {
    int64_t task_id, host_id, account_id, version_id, sent_time, end_time;
    const char *job_name;
    char mark;
    int exit_status;
    double avg_ncpus, cpu_seconds, elapsed_seconds, peak_memory_bytes;
    struct span stderr_out;
};

typedef LIST(struct archived_result) ArchivedResults;

/* The first task ids from first to last that have a result, in order: as many as can be read at
 * once, given the size of their stderr. */
bool db_results_next(struct db *db, struct arena *arena, int64_t first, int64_t last,
                     Ids *task_ids_r, GError **error);

bool db_results_read(struct db *db, struct arena *arena, Ids task_ids, ArchivedResults *results_r,
                     GError **error);
bool db_results_delete(struct db *db, Ids task_ids, GError **error);
