/* Listing hosts for the admin. */
#pragma once

#include "db/db.h"

struct host_summary {
    int64_t id, contact_time, tasks;
    const char *email, *name, *platform, *gpu_model;
    int cpus;
    double memory_bytes, credit;
};

typedef LIST(struct host_summary) HostSummaries;

/* The newest hosts, of the account with this address if it is not NULL. */
bool db_hosts_list(struct db *db, const char *email, int limit, struct arena *arena,
                   HostSummaries *hosts_r, GError **error);
