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
    struct charge usage;       /* with the next two in it */
    struct charge unsaved;     /* from committed requests, and not in the database yet */
    struct charge uncommitted; /* from the requests in hand */
    GPtrArray *lanes;          /* of struct lane, in the order in which they are to be served */
    double used;               /* share_used */
};

typedef struct standings {
    GHashTable *by_id;
    GPtrArray *order; /* the standings that have lanes, furthest under their share first */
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

/* The charges since the last call stand, or are taken back. Returns whether there were any. */
bool standings_settle(struct standings *standings, bool committed);
