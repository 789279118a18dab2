/* Loading and storing what scheduler requests need, for many requests at a time. All of it happens
 * inside the caller's transaction, and what is loaded goes in each visit's arena. */
#pragma once

#include "db/db.h"
#include "model/visit.h"

typedef LIST(struct visit *) Visits;

/* Queues the reading of each request's account, and of the host whose id is in visit->host.id with
 * its tasks and records, and sends it. With lock, the hosts are locked in order of id. An account
 * or host that does not exist is left with id 0. No two visits may name the same host. */
bool db_visits_load(struct db *db, const Visits *visits, bool lock, GError **error);

/* The host of this account with the same cross-project id and name, or 0. */
bool db_host_find_twin(struct db *db, const struct visit *visit, int64_t *host_id_r,
                       GError **error);

bool db_host_create(struct db *db, int64_t account_id, int64_t now, int64_t *host_id_r,
                    GError **error);

/* Adds to visit->tasks those of these names that the account holds on other hosts. */
bool db_visit_adopt_tasks(struct db *db, struct visit *visit, const char *const *names,
                          size_t count, GError **error);

/* Calls found for each of the jobs that exists. */
bool db_jobs_read(struct db *db, const int64_t *job_ids, size_t count, struct arena *arena,
                  void (*found)(int64_t job_id, struct job_size size, struct job_text text,
                                void *context),
                  void *context, GError **error);

/* Reads account.global_prefs_xml. */
bool db_visit_load_global_prefs(struct db *db, struct visit *visit, GError **error);

/* Moves the host's waiting trickle messages into the reply. */
bool db_visit_take_mail(struct db *db, struct visit *visit, GError **error);

/* Has the reply tell the client to drop its sticky inputs that no job needs any more. */
bool db_visit_check_sticky_files(struct db *db, struct visit *visit, GError **error);

/* See struct vote_source. */
bool db_votes_read(struct db *db, struct arena *arena, int64_t version_id, const char *gpu_model,
                   const char *os, BudgetVotes *votes_r, GError **error);

/* Queues every write. The send is an ERROR_DB_CONFLICT if a claimed copy has left its queue, if it
 * would be an account's second replica, or if a reported task has gone. */
void db_visits_store(struct db *db, const Visits *visits, int64_t now);

/* Queue the writing of hosts' descriptions with the first, and give each with the second. profile
 * is from request_write_profile. */
void db_host_profiles_store(struct db *db);
void db_host_profile_item(struct db *db, const struct visit *visit, struct span profile);

/* After such a conflict and a rollback: calls unfit for each copy of the visits that has left its
 * queue, with account 0, and for each that this account may not have. */
bool db_visits_check_claims(struct db *db, const Visits *visits,
                            void (*unfit)(int64_t task_id, int64_t account_id, void *context),
                            void *context, GError **error);

/* For `tender explain`: a host's last description, its account's key and its count of requests.
 * The profile's bytes are NULL if there is no such host. */
struct host_profile {
    struct span request;
    const char *authenticator;
    int64_t rpc_seqno;
};
bool db_host_read_profile(struct db *db, int64_t host_id, struct arena *arena,
                          struct host_profile *profile_r, GError **error);
