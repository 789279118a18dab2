/* Fair share between submitters: what a task is charged, and whose turn it is. */
#pragma once

#include "model/lane.h"
#include "model/settings.h"
#include "model/task.h"

/* For a task that runs this long on this host, using at most this much memory. */
struct charge share_charge(const struct task *task, const struct host *host, double seconds,
                           double memory_bytes, const struct settings *settings);

/* What is left of a charge after this long, as a fraction. */
double share_decay(double age_seconds, const struct settings *settings);

/* a + factor * b */
struct charge charge_add(struct charge a, double factor, struct charge b);
double charge_total(struct charge charge);

/* The submitter for which this is lowest goes first. */
double share_used(struct charge usage, double share);

struct standing {
    int64_t submitter_id;
    double share;
    struct charge usage;
    struct charge unsaved; /* the part of it that is not in the database yet */
    GPtrArray *lanes;      /* of struct lane, in the order in which they are to be served */
    double used;           /* share_used */
};

typedef struct standings {
    GHashTable *by_id;
    GPtrArray *order; /* the standings that have lanes, furthest under their share first */
    GArray *journal;  /* the charges since standings_seal */
} Standings;

struct standings *standings_new(void);
void standings_free(struct standings *standings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Standings, standings_free)

/* Makes one with a share of 1 if there is none. After changing its fields, call standings_sort. */
struct standing *standings_get(struct standings *standings, int64_t submitter_id);
void standings_sort(struct standings *standings);

/* Replaces everybody's lanes, and sorts. */
void standings_set_lanes(struct standings *standings, struct lane *const *lanes, size_t count);

/* Charges, or with a negative charge refunds, and keeps the order. */
void standings_charge(struct standings *standings, int64_t submitter_id, struct charge charge);

/* Returns a record of the charges since the last call, which the caller frees. If their
 * transaction fails, standings_undo takes them back. */
GArray *standings_seal(struct standings *standings);
void standings_undo(struct standings *standings, const GArray *journal);
