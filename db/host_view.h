/* What one host has lately been sent, and refused. Strings are in the given arena. */
#pragma once

#include "db/db.h"

struct host_refusal {
    const char *gpu_type; /* "" for the CPU */
    int64_t time;
    const char *reason;
};

/* Of one version, among the host's newest few hundred results. */
struct recent_work {
    int64_t version_id;
    int64_t sent_time; /* the latest */
    double fpops;      /* their jobs' mean size */
};

struct host_view {
    LIST(struct host_refusal) refusals; /* the last for each resource */
    LIST(struct recent_work) recent;
};

bool db_host_view(struct db *db, struct arena *arena, int64_t host_id, struct host_view *view_r,
                  GError **error);

/* 0 if there is no such host. */
bool db_host_owner(struct db *db, int64_t host_id, int64_t *account_id_r, GError **error);
