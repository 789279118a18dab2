/* The budget's functions with just enough of a scheduler around them, in one process. Budgets pass
 * through their stored form between visits. */
#pragma once

#include "policy/budget.h"
#include "tests/unit/replay.h"

#define RIG_VERSIONS 2

typedef struct rig {
    struct catalog *catalog; /* one app, with a version for NVIDIA and one for Intel */
    double class_ncpus, class_gpus;
    GArray *votes;
    struct arena *arena;
    int64_t last_id;
} Rig;

struct rig *rig_new(void);
void rig_free(struct rig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rig, rig_free)

typedef struct rig_host {
    struct rig *rig;
    int64_t account_id;
    struct request request; /* its description and echoes; the caller may change them */
    struct gpu gpus[RIG_VERSIONS];
    struct client_version echoes[RIG_VERSIONS];
    GString *stored[RIG_VERSIONS];
    GArray *tasks;
} RigHost;

struct rig_host *rig_host_new(struct rig *rig);
void rig_host_free(struct rig_host *host);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RigHost, rig_host_free)

/* Reports tasks and asks for wanted[i] tasks of each version. */
void rig_visit(struct rig_host *host, const struct replay_task *reports, int report_count,
               const int wanted[RIG_VERSIONS], struct replay_reply replies_r[RIG_VERSIONS]);

struct replay_server rig_server(struct rig *rig);
