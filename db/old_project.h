/* Reads an upstream project's database, from one read-only snapshot. Long tables come in pages, in
 * order of id: give the last id of one page to get the next, until one is empty. */
#pragma once

#include "db/db.h"
#include "model/old_project.h"

struct old_db;

/* Checks that the tables can be read, and takes the snapshot. Lives in arena. NULL on failure. */
struct old_db *old_db_open(struct arena *arena, const struct settings *settings, GError **error);

/* How many other sessions use the database, of those that this account can see. */
bool old_db_other_sessions(struct old_db *old, int64_t *count_r, GError **error);

bool old_db_apps(struct old_db *old, struct arena *arena, OldApps *apps_r, GError **error);
bool old_db_versions(struct old_db *old, struct arena *arena, OldVersions *versions_r,
                     GError **error);

/* These two leave out deleted accounts, and hosts that were merged into others. */
bool old_db_users(struct old_db *old, struct arena *arena, int64_t after_id, OldUsers *users_r,
                  GError **error);
bool old_db_hosts(struct old_db *old, struct arena *arena, int64_t after_id, OldHosts *hosts_r,
                  GError **error);

/* A page of the runs of hosts up to last_host_id, by host and then id, that follow `after`. */
bool old_db_runs(struct old_db *old, struct arena *arena, struct old_run after,
                 int64_t last_host_id, OldRuns *runs_r, GError **error);

/* An app's newest open workunits or, if it has none, its newest of all. Without their results. */
bool old_db_samples(struct old_db *old, struct arena *arena, int64_t app_id,
                    OldWorkunits *samples_r, GError **error);

/* Raises the quorum, limits and delay bound in *most to the highest of the app's open workunits,
 * and its rsc_fpops_bound to their highest multiple of rsc_fpops_est. */
bool old_db_highest_limits(struct old_db *old, int64_t app_id, struct old_workunit *most,
                           GError **error);

/* The paths of the output templates of the app's open workunits; up to 10,000 of them. */
typedef LIST(const char *) OldPaths;
bool old_db_output_templates(struct old_db *old, struct arena *arena, int64_t app_id,
                             OldPaths *paths_r, GError **error);

/* Whether an open workunit of the app has a quorum above 1 before any result is sent. */
bool old_db_has_fixed_quorum(struct old_db *old, int64_t app_id, bool *found_r, GError **error);

/* Whether an open workunit of the app opens another file than this under this name. */
bool old_db_opens_other_file(struct old_db *old, int64_t app_id, const char *open_name,
                             const char *file_name, bool *found_r, GError **error);

/* The workunits that are open, or have a result that is in progress or waits for the validator. */
bool old_db_workunits(struct old_db *old, struct arena *arena, int64_t after_id,
                      OldWorkunits *workunits_r, GError **error);

bool old_db_batch(struct old_db *old, int64_t id, struct old_batch *batch_r, GError **error);

struct old_size {
    const char *table;
    int64_t rows;
};

/* Of every table, the project's own included. */
typedef LIST(struct old_size) OldSizes;
bool old_db_sizes(struct old_db *old, struct arena *arena, OldSizes *sizes_r, GError **error);
