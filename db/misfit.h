/* Bounded samples of ready jobs and of hosts, among which to look for jobs that fit no host. */
#pragma once

#include "db/db.h"
#include "model/lane.h"

struct suspect {
    const char *name;
    struct lane_key lane; /* its app, kind and class */
    struct job_brief job;
};

typedef LIST(struct suspect) Suspects;

/* From the head of each queue, where the jobs that no host takes gather: those that need the most
 * memory, disk and work. For one batch, or for all that are unfinished if batch_id is 0. */
bool db_misfit_suspects(struct db *db, struct arena *arena, int64_t batch_id, Suspects *suspects_r,
                        GError **error);

struct sample_host {
    int64_t id;
    const char *authenticator;
    struct span request; /* its last description */
};

typedef LIST(struct sample_host) SampleHosts;

/* The hosts with the most memory, those with the most disk, and the newest; largest first. */
bool db_misfit_hosts(struct db *db, struct arena *arena, SampleHosts *hosts_r, GError **error);
