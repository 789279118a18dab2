/* Notices from the admin, which clients fetch as a feed. */
#pragma once

#include "db/db.h"

#define NOTICE_TITLE_MAX_BYTES 200
#define NOTICE_BODY_MAX_BYTES 8000
#define NOTICE_LINK_MAX_BYTES 255
#define NOTICE_LIFE_SECONDS ((int64_t)30 * DAY) /* after which clients drop it */

struct notice {
    int64_t id, time;
    int64_t account_id;              /* 0 for all */
    const char *title, *body, *link; /* plain text; the link may be "" */
};

typedef LIST(struct notice) Notices;

/* Sets the id. Also removes the notices whose life is over. */
bool db_notice_add(struct db *db, struct notice *notice, GError **error);

bool db_notice_remove(struct db *db, int64_t id, bool *found_r, GError **error);

/* Both give living notices, the newest first. A feed has the latest few that are for the account.
 */
bool db_notices_list(struct db *db, struct arena *arena, int64_t now, Notices *notices_r,
                     GError **error);
bool db_notices_feed(struct db *db, struct arena *arena, int64_t account_id, int64_t now,
                     Notices *notices_r, GError **error);
