/* How the feeders of several nodes keep out of each other's way. A lease is only advice: deleting a
 * row of `ready` still gives the right to issue it. Times are the database's own. */
#pragma once

#include "db/feed.h"
#include "db/ids.h"

struct peers {
    int count;      /* other feeders that are alive */
    Ids busy_lanes; /* as they gave them, in order */
};

/* Says that this feeder lives for some seconds more, ends its leases, and learns of the others. */
bool db_feeder_report(struct db *db, int64_t feeder_id, int life_seconds, Ids busy_lanes,
                      struct arena *arena, struct peers *peers_r, GError **error);

/* Narrows a stretch to its first part that no other living feeder has leased. */
bool db_lease_avoid(struct db *db, int64_t feeder_id, int64_t queue_id, struct stretch *stretch,
                    GError **error);

/* Narrows a stretch to its first `limit` copies that nobody else holds or is leasing just now, and
 * leases those. With fewer, its end stays where db_lease_avoid would put it. */
bool db_lease_take(struct db *db, int64_t feeder_id, int64_t queue_id, int limit,
                   struct stretch *stretch, GError **error);
