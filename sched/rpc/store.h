/* Stores what the desk has decided. */
#pragma once

#include "db/visit.h"

/* Queues the writes, with a new description of each host that has changed. */
void visits_store(struct db *db, const Visits *visits);
