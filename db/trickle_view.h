/* The admin's side of trickle messages. */
#pragma once

#include "db/db.h"
#include "model/request.h"

struct trickle_row {
    int64_t id, host_id;
    struct trickle trickle;
};

typedef LIST(struct trickle_row) TrickleRows;

struct trickle_filter {
    int64_t job_id;   /* 0 for any */
    int64_t after_id; /* the first `limit` above this; if it is negative, the last `limit` of all */
    int limit;
};

/* Messages from hosts, in order of id. */
bool db_trickles_received(struct db *db, struct arena *arena, struct trickle_filter filter,
                          TrickleRows *rows_r, GError **error);

/* In a transaction: queues the statements that leave a message for a host's next request. */
void db_trickle_post(struct db *db, int64_t host_id, int64_t task_id, int64_t time,
                     const char *body);
