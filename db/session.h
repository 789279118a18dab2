/* Who is signed in to the pages. Only a hash of each session's token is stored. */
#pragma once

#include "db/db.h"

struct visitor {
    int64_t id; /* of the account */
    const char *name;
    bool admin;
};

/* Also removes some sessions that have expired. */
bool db_session_start(struct db *db, const char *token, int64_t account_id, int64_t now,
                      int64_t end_time, GError **error);

/* The id is 0 if the session is unknown or over, or its account is banned or gone. */
bool db_session_find(struct db *db, struct arena *arena, const char *token, int64_t now,
                     struct visitor *visitor_r, GError **error);

bool db_session_end(struct db *db, const char *token, GError **error);

/* Queues the end of all of an account's sessions. */
void db_sessions_end(struct db *db, int64_t account_id);
