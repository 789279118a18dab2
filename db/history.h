/* Samples of each app's work over time.
 *
 * Each length of step has a ring of HISTORY_SLOTS rows for each app, and a sample replaces the row
 * that its time falls in, in every ring. So nothing need be deleted. Samples hold the project's
 * totals, never differences, so any node may write one at any time. */
#pragma once

#include "db/survey.h"

#define HISTORY_SLOTS 192

struct history_range {
    const char *key, *label;
    int step_seconds;
};

/* The shortest first. */
#define HISTORY_RANGES 4
extern const struct history_range history_ranges[HISTORY_RANGES];

bool db_history_store(struct db *db, const struct survey *survey, GError **error);

struct history_sample {
    int64_t time;
    int64_t ready, running, done, failed, backlog;
};

typedef LIST(struct history_sample) History;

struct history_sample history_sample_of(const struct app_work *work, int64_t time);

/* Those from before `now`, oldest first: of one app, or with 0 the sums over all. */
bool db_history_read(struct db *db, struct arena *arena, const struct history_range *range,
                     int64_t app_id, int64_t now, History *history_r, GError **error);
