/* Batches as admins see them. Nothing here scans the job table. Strings are in the given arena. */
#pragma once

#include "db/batch_state.h"

struct batch_view {
    struct batch row;
    const char *app, *submitter;
    int priority;
    int64_t create_time;
    /* Open jobs that a host works on, or whose result waits for the life cycle. */
    int64_t running;
};

/* Without its running jobs. The id is 0 if there is no such batch. */
bool db_batch_view(struct db *db, struct arena *arena, const char *name, struct batch_view *batch_r,
                   GError **error);

typedef LIST(struct batch_view) BatchViews;

/* Without their running jobs; the newest first. */
bool db_batches_newest(struct db *db, struct arena *arena, int offset, int limit,
                       BatchViews *batches_r, GError **error);

/* Without their running jobs; in order of id. */
bool db_batches_unfinished(struct db *db, struct arena *arena, BatchViews *batches_r,
                           GError **error);

struct batch_census {
    struct batch_view sum; /* only the counts, over the whole project */
    BatchViews batches;
};

/* For db_batch_census, in place of one batch's id. */
#define BATCHES_ALL 0
#define BATCHES_UNFINISHED (-1)

typedef void census_progress(const char *what, int64_t done, int64_t total);

/* From one snapshot, in order of id. The cost grows with the batches and the tasks in hand.
 * progress may be NULL. */
bool db_batch_census(struct db *db, struct arena *arena, int64_t which, census_progress *progress,
                     struct batch_census *census_r, GError **error);

/* A batch's jobs that wait because a validator, an assimilator or the disk failed. */
struct batch_trouble {
    int64_t batch_id, jobs;
    const char *example_job, *message;
};

typedef LIST(struct batch_trouble) BatchTroubles;

bool db_batch_troubles(struct db *db, struct arena *arena, BatchTroubles *troubles_r,
                       GError **error);

/* One failure group of an app, summed over the batches that have it. */
struct app_failure {
    const char *app;
    int64_t batches;
    struct failure_group group;
};

typedef LIST(struct app_failure) AppFailures;

/* Up to `limit` groups of so many of the newest batches, the largest first. */
bool db_app_failures(struct db *db, struct arena *arena, int batches, int limit,
                     AppFailures *failures_r, GError **error);

/* Queues the statement. Follow it with db_batch_queues_changed. */
void db_batch_set_priority(struct db *db, int64_t batch_id, int priority);
