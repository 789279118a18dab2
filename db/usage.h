/* Submitters' decaying usage. */
#pragma once

#include "db/db.h"
#include "model/task.h"

struct submitter_usage {
    int64_t submitter_id;
    struct charge usage;
    int64_t time; /* to which it has been decayed */
};

typedef LIST(struct submitter_usage) SubmitterUsages;

/* In order of id. A submitter that was never charged is left out. */
bool db_usage_read(struct db *db, struct arena *arena, SubmitterUsages *usages_r, GError **error);

/* Queues one statement that decays each row to its charge's time and adds the charge. */
void db_usage_add(struct db *db, const SubmitterUsages *charges, double half_life_seconds);
