/* Hosts as their owner sees them. */
#pragma once

#include "db/db.h"

struct own_host {
    int64_t id, account_id, contact_time, tasks;
    const char *name, *os_name, *gpu_model, *venue;
    int cpus;
    double memory_bytes, credit;
};

typedef LIST(struct own_host) OwnHosts;

/* The one that called last comes first. */
bool db_own_hosts(struct db *db, struct arena *arena, int64_t account_id, int offset, int limit,
                  OwnHosts *hosts_r, GError **error);

/* Its id is 0 if there is none. */
bool db_own_host(struct db *db, struct arena *arena, int64_t id, struct own_host *host_r,
                 GError **error);
