/* Rows that only an import writes: those that bring their own ids, or a past. All belong to its one
 * transaction, and those that return nothing only queue their statements. */
#pragma once

#include "db/user.h"
#include "db/visit.h"
#include "model/progress.h"

/* Whether there is any app or account. */
bool db_import_finds_data(struct db *db, bool *found_r, GError **error);

bool db_import_app_id(struct db *db, const char *name, int64_t *id_r, GError **error);
bool db_import_submitter_id(struct db *db, int64_t batch_id, int64_t *id_r, GError **error);

/* Adds to the set, which takes strings in arena, those of the users' addresses that are in use. */
bool db_import_taken_addresses(struct db *db, struct arena *arena, Users users, GHashTable *taken,
                               GError **error);
void db_import_users(struct db *db, Users users);

/* What db_visits_store does not write of a host: its credit and its venue. Call this first. */
void db_import_hosts(struct db *db, const Visits *visits);

/* Gives this venue to the hosts that have none, where their account's would otherwise apply. */
void db_import_name_no_venue(struct db *db, const char *venue);

struct imported_job {
    int64_t id, batch_id;
    struct job_text text;
    struct job_size size;
    struct progress progress;
};

/* Counts those that have ended in their batch, which is the same for all. */
void db_import_jobs(struct db *db, const struct imported_job *jobs, size_t count);

void db_import_replicas(struct db *db, const struct task *const *tasks, size_t count);
void db_import_pause_batch(struct db *db, int64_t batch_id);

/* Has the life cycle look at each host by its first deadline. */
void db_import_watch_deadlines(struct db *db);
