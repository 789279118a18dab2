/* The feeders of other nodes. Without care they would all offer the same head of each queue.
 *
 * Time passes in rounds. In each, a feeder reports which lanes it has lately issued from, gives up
 * its leases, and deals afresh every lane that is busy on any node. It leases what it loads only
 * for a lane that is busy here. It loads what others have leased when there is nothing else, from
 * the far end, so that no job waits at one node while hosts ask at another. A feeder that is alone
 * does nothing but report. */
#pragma once

#include "db/db.h"
#include "model/lane.h"

struct company;

/* For the node whose folder is the current one. Unless shared, which a project's own database never
 * is, there are no rounds at all. */
struct company *company_new(bool shared);
void company_free(struct company *company);

/* Begins a round if one is due, and says so in *begun_r. */
bool company_keep(struct company *company, struct db *db, bool *begun_r, GError **error);

/* This feeder's id, which a restart keeps; or 0 while it is alone. */
int64_t company_feeder_id(const struct company *company);

void company_note_issue(struct company *company, const struct lane_key *key);
bool company_is_busy_here(const struct company *company, const struct lane_key *key);

/* Whether the round that has just begun calls for dealing this lane afresh. */
bool company_wants_deal(const struct company *company, const struct lane_key *key);
