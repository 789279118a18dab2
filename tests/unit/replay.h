/* Simulated GPU hosts that replay measured run times against a server, and are scored on it.
 * The unit tests run them against the policy functions, and `make bench-budget` through HTTP. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define REPLAY_CORES_PER_GPU 4
#define REPLAY_MAX_GPUS 4
#define REPLAY_MAX_TASKS 32
#define SWEEP_PRIORITIES 3
#define SWEEP_PROFILES 9
#define SWEEP_HOSTS (SWEEP_PROFILES * SWEEP_PRIORITIES)
#define SWEEP_RUNS 3

/* One feeder on one kind of host, by the number of cores out of four that have no CPU job. */
struct feeder {
    char name[32]; /* of its profile, which is one app version */
    struct feeder_runs {
        int count;
        struct feeder_run {
            double elapsed_seconds, cpu_seconds, cpu_job_cores;
        } runs[SWEEP_RUNS];
    } by_free_cores[REPLAY_CORES_PER_GPU + 1];
};

/* The priorities are idle, nice and equal. */
struct sweep {
    struct feeder feeders[SWEEP_PROFILES][SWEEP_PRIORITIES];
};

void sweep_read(struct sweep *sweep_r); /* tests/data/feeder_sweep.csv */

/* Made-up feeders that share nothing with the measured ones but the way they wait. */
void sweep_invent(struct sweep *sweep_r, guint32 seed);

enum replay_change {
    CHANGE_NONE,
    CHANGE_APP,   /* it behaves as another profile does */
    CHANGE_OWNER, /* other programs compete for the cores, as under the priority "equal" */
};

struct scenario {
    const char *name;
    int client_version;
    int gpus;
    int queue;    /* tasks held; a queue deeper than the GPUs also reports each one a task late */
    double sigma; /* of the hidden job size */
    int cpu_percent;           /* the volunteer's limit; 0 for none */
    enum replay_change change; /* halfway through the tasks */
    int tasks, unscored;       /* for each GPU */
};

/* The first is the basic replay. The list ends with one that has no name. */
extern const struct scenario replay_scenarios[];

struct replay_task {
    int64_t id;
    double ncpus; /* the job's own figure, or 0 */
    double elapsed_seconds, cpu_seconds;
};

struct replay_request {
    const struct scenario *scenario;
    const char *profile;
    double echoed_ncpus; /* 0 before the first reply */
    int wanted;
    int report_count, held_count;
    struct replay_task reports[REPLAY_MAX_TASKS], held[REPLAY_MAX_TASKS];
};

struct replay_reply {
    double ncpus; /* of the app version; 0 if that was not sent */
    int task_count;
    struct replay_task tasks[REPLAY_MAX_TASKS];
};

/* A server, as one host after another sees it. Each host has an account of its own. */
struct replay_server {
    void *(*attach)(void *context);
    void (*exchange)(void *host, const struct replay_request *request,
                     struct replay_reply *reply_r);
    GDestroyNotify detach;
    void *context;
};

/* Baselines: one that always sends *ncpus, and one that sends the mean of cpu / elapsed. */
struct replay_server replay_fixed_server(double *ncpus);
struct replay_server replay_mean_server(void);

struct score {
    double speed, worst_speed; /* shares of the best that any number of CPU jobs gives */
    double cores;              /* that CPU jobs get, for each GPU */
    double rare_share; /* of GPU time, spent with other than the commonest number of CPU jobs */
    char worst_host[48];
};

struct score replay_host(const struct scenario *scenario, const struct feeder *before,
                         const struct feeder *after, const struct replay_server *server,
                         guint32 seed);

/* One host for each profile and priority. hosts_r may be NULL; it is in the order of the sweep. */
struct score replay_fleet(const struct scenario *scenario, const struct sweep *sweep,
                          const struct replay_server *server, guint32 seed,
                          struct score hosts_r[SWEEP_HOSTS]);

/* The figures to reach: the three of the basic replay, and in all the speed of always sending 1. */
#define TARGET_SPEED 0.985
#define TARGET_WORST_SPEED 0.90
#define TARGET_CORES 2.96
bool replay_meets_targets(const struct scenario *scenario, struct score score,
                          struct score always_one);

/* The client's test for starting one more task, when those it has started book `booked` CPUs. */
bool client_admits(int client_version, int cpus, int usable_cpus, double booked, double ncpus,
                   bool on_gpu);
