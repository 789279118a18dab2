/* What results earn their hosts and accounts: credit, trust, or a broken streak. */
#pragma once

#include "db/ids.h"
#include "model/grant.h"
#include "model/visit.h"

/* Each only queues its statements. The grants have been through grants_sum. */
void db_credit_hosts(struct db *db, Grants sums, int64_t now);
void db_credit_accounts(struct db *db, Grants sums, int64_t now);

/* One task, by where it ran. */
struct deed {
    int64_t host_id, version_id, task_id;
};

typedef LIST(struct deed) Deeds;

/* Each only queues its statements. A host that loses trust loses it for every version. */
void db_trust_gain(struct db *db, Deeds valid);
void db_trust_lose(struct db *db, Deeds false_ones);

struct host_standing {
    int64_t host_id;
    struct host_version record;
};

typedef LIST(struct host_standing) HostStandings;

/* Locks the hosts of these deeds, and gives their records, in order of host. Sorts the deeds. */
bool db_standings_lock(struct db *db, struct arena *arena, Deeds deeds, HostStandings *standings_r,
                       GError **error);
