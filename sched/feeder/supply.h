/* One lane of the window, and the queues that feed it, oldest batch first. */
#pragma once

#include "cache/window.h"
#include "db/feed.h"
#include "feeder/company.h"

struct supply {
    struct lane_key key;
    struct window_lane *lane; /* NULL while it waits for one */
    GTree *feeds;             /* by queue id */
    GHashTable *in_window;    /* task ids */
    size_t boost;             /* cells beyond its equal part, while it is in demand */
    size_t cells_per_job;
    bool changed;    /* queues came, went or grew, so it must be tended */
    bool taken_from; /* since the last tick */
    bool evicting;   /* during a sweep that keeps nothing */

    struct company *company;
    size_t issued, issued_before; /* in this round and the last */
    bool to_deal;                 /* afresh, when it is next tended */
    bool leasing;                 /* all on offer was loaded in this round, and with leases */
};

struct supply *supply_new(const struct lane_key *key, struct company *company);
void supply_free(struct supply *supply);

/* The queue has gained rows or is new to this lane: read it again from its start. */
void supply_add_queue(struct supply *supply, const struct queue_row *queue);

/* Takes the queue's jobs off offer at the next supply_tend. */
void supply_remove_queue(struct supply *supply, int64_t queue_id);

/* Call it when the company begins a round, which ends this feeder's leases. */
void supply_begin_round(struct supply *supply);

/* Clears out what was taken, and fills the lane until this many cells are on offer. */
bool supply_tend(struct supply *supply, struct db *db, struct window *window, size_t cells,
                 GError **error);

/* Takes all unclaimed jobs off offer. With skip they come again after the rest of their queues,
 * and otherwise next. */
void supply_evict(struct supply *supply, struct window *window, bool skip);

bool supply_is_drained(const struct supply *supply);
