/* Setting a database that was loaded from a backup apart from the one that it was taken of. */
#pragma once

#include "db/db.h"
#include "model/restoration.h"

/* Records the tag and time. Forgets the original's machines and sign-ins. Leaves this many ids of
 * hosts, accounts and trickle messages unused, since the original may have given them out. */
bool db_restoration_record(struct db *db, const struct restoration *restoration, int64_t id_gap,
                           GError **error);
