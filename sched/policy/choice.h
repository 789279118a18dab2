/* Which of an app's versions a host should get for one of its resources. */
#pragma once

#include "policy/estimate.h"

struct candidate {
    struct offer offer;
    struct refusal refusal; /* STAGE_NONE if it can be sent */
    struct speed speed;
    int streak;
    int64_t hr_class;
    double client_flops; /* what the client will divide by, which is not always ours to set */
    double merit;
    bool superseded; /* by a newer one, so only for jobs that are bound to this very version */
    bool on_trial;   /* put first for one task, so that its speed gets known */
    int room;        /* tasks that its daily quota, or its trial, still allows */

    /* For the dispatcher. */
    bool offered;
    int budget_room, sent;
};

/* Whether the host can run it, though its quota may be used up. */
static inline bool candidate_fits(const struct candidate *candidate)
{
    return candidate->refusal.stage == STAGE_NONE || candidate->refusal.stage == STAGE_LIMIT;
}

struct choice {
    const struct app *app;
    const struct gpu *gpu; /* NULL for the CPU */
    /* Every version for this kind of resource: first those that can be sent, best first, and then
     * the refused, the nearest miss first. */
    LIST(struct candidate) candidates;
    size_t usable;
};

struct choice *choice_make(struct visit *visit, const struct app *app, const struct gpu *gpu);

/* What the host shares with all others that may take replicas of the same job; 0 for nothing. */
int64_t hr_class_of(const struct host *host, const struct offer *offer);

/* Whether the project has any version at all for this kind of resource. */
bool choice_exists(const struct catalog *catalog, const struct gpu *gpu);

/* Whether the account's project preferences turn off this resource. */
bool choice_turned_off(const struct visit *visit, const struct gpu *gpu);

/* The current versions that are in no choice, because the host has no GPU of their kind. */
typedef LIST(const struct version *) VersionList;
VersionList choice_lacking_gpu(const struct visit *visit);

/* How many of its instances the resource has, and how many a task takes. */
int resource_instances(const struct host *host, const struct gpu *gpu);
double usage_instances(const struct usage *usage);

/* "CPU" or "NVIDIA GPU", for people. */
const char *resource_name(struct arena *arena, const struct gpu *gpu);
