/* The model of a host. It is written from the client's rules and shares no code with the policy.
 * A host has four cores for each GPU, and its free cores are dealt out among the running tasks. */
#include "tests/unit/replay.h"

#include <math.h>

#define TIME_FACTOR 400
#define MAX_CPUS (REPLAY_MAX_GPUS * REPLAY_CORES_PER_GPU)

#define SCENARIO(title, version, count, depth, ...)                                                \
    {                                                                                              \
        .name = title, .client_version = version, .gpus = count, .queue = depth, .tasks = 120,     \
        .unscored = 40, __VA_ARGS__                                                                \
    }

const struct scenario replay_scenarios[] = {
    SCENARIO("basic", 72005, 1, 1, .sigma = 0.05),
    SCENARIO("job sizes with sigma 0.3", 72005, 1, 1, .sigma = 0.3),
    SCENARIO("queue of 20, client 7.20", 72005, 1, 20, .sigma = 0.05),
    SCENARIO("queue of 20, client 8.2.4", 80204, 1, 20, .sigma = 0.05),
    SCENARIO("queue of 20, client 8.2.9", 80209, 1, 20, .sigma = 0.05),
    SCENARIO("client 8.2.4", 80204, 1, 1, .sigma = 0.05),
    SCENARIO("client 8.2.14", 80214, 1, 1, .sigma = 0.05),
    SCENARIO("client 8.2.14, 75% of CPUs", 80214, 1, 1, .sigma = 0.05, .cpu_percent = 75),
    SCENARIO("2 GPUs", 72005, 2, 2, .sigma = 0.05),
    SCENARIO("2 GPUs, client 8.2.4", 80204, 2, 2, .sigma = 0.05),
    SCENARIO("4 GPUs", 72005, 4, 4, .sigma = 0.05),
    SCENARIO("4 GPUs, client 8.2.9", 80209, 4, 4, .sigma = 0.05),
    SCENARIO("app changes midway", 72005, 1, 1, .sigma = 0.05, .change = CHANGE_APP),
    SCENARIO("owner's programs start midway", 72005, 1, 1, .sigma = 0.05, .change = CHANGE_OWNER),
    {0},
};

struct running {
    bool busy;
    struct replay_task task;
    const struct feeder *feeder;
    double started_ncpus, size, left; /* the last is the share of the work still to do */
    int run;                          /* which of the measured ones it repeats */
    double core_seconds;
};

struct client {
    const struct scenario *scenario;
    const struct replay_server *server;
    void *session;
    GRand *random;
    struct replay_request request; /* its reports are the tasks that have been uploaded */
    struct replay_task uploading;
    struct running gpus[REPLAY_MAX_GPUS];
    int queued_count;
    struct replay_task queued[REPLAY_MAX_TASKS];
};

bool client_admits(int client_version, int cpus, int usable_cpus, double booked, double ncpus,
                   bool on_gpu)
{
    if (client_version >= 80214 && usable_cpus < cpus && booked + ncpus > usable_cpus)
        return false;
    return booked < usable_cpus || (on_gpu && booked + ncpus <= usable_cpus + 1);
}

static int list_held(struct client *client)
{
    struct replay_request *request = &client->request;

    request->held_count = 0;
    for (int i = 0; i < client->scenario->gpus; i++)
        if (client->gpus[i].busy)
            request->held[request->held_count++] = client->gpus[i].task;
    for (int i = 0; i < client->queued_count; i++)
        request->held[request->held_count++] = client->queued[i];
    int to_run = request->held_count;

    if (client->uploading.id)
        request->held[request->held_count++] = client->uploading;
    return to_run;
}

static void fetch_work(struct client *client)
{
    struct replay_request *request = &client->request;
    int version = client->scenario->client_version;

    while ((request->wanted = client->scenario->queue - list_held(client)) > 0) {
        struct replay_reply reply = {0};

        client->server->exchange(client->session, request, &reply);
        g_assert_cmpint(reply.task_count, >, 0);
        request->report_count = 0;
        if (reply.ncpus > 0 && (request->echoed_ncpus == 0 || version < 80200 || version >= 80209))
            request->echoed_ncpus = reply.ncpus;
        for (int i = 0; i < reply.task_count; i++)
            client->queued[client->queued_count++] = reply.tasks[i];
    }
}

static double normal(GRand *random)
{
    double radius = sqrt(-2 * log(1 - g_rand_double(random)));

    return radius * cos(2 * G_PI * g_rand_double(random));
}

static void start_tasks(struct client *client, const struct feeder *feeder)
{
    for (int i = 0; i < client->scenario->gpus && client->queued_count; i++) {
        struct running *gpu = &client->gpus[i];

        if (gpu->busy)
            continue;
        *gpu =
            (struct running){.busy = true, .task = client->queued[0], .feeder = feeder, .left = 1};
        gpu->started_ncpus = gpu->task.ncpus > 0 ? gpu->task.ncpus : client->request.echoed_ncpus;
        gpu->size = TIME_FACTOR * exp(client->scenario->sigma * normal(client->random));
        gpu->run = g_rand_int_range(client->random, 0, SWEEP_RUNS);
        memmove(client->queued, client->queued + 1,
                (size_t)--client->queued_count * sizeof *client->queued);
    }
}

static int cpus_of(const struct scenario *scenario)
{
    return scenario->gpus * REPLAY_CORES_PER_GPU;
}

static int usable_cpus(const struct scenario *scenario)
{
    return scenario->cpu_percent ? cpus_of(scenario) * scenario->cpu_percent / 100
                                 : cpus_of(scenario);
}

/* Fails the test if a GPU is left idle. */
static int free_cores(const struct client *client)
{
    const struct scenario *scenario = client->scenario;
    int version = scenario->client_version, cpus = cpus_of(scenario), cpu_jobs = 0;
    double booked = 0;

    for (int i = 0; i < scenario->gpus; i++) {
        double ncpus =
            version < 80200 ? client->request.echoed_ncpus : client->gpus[i].started_ncpus;

        g_assert_true(client_admits(version, cpus, usable_cpus(scenario), booked, ncpus, true));
        booked += ncpus;
    }
    while (client_admits(version, cpus, usable_cpus(scenario), booked + cpu_jobs, 1, false))
        cpu_jobs++;
    return cpus - cpu_jobs;
}

/* Runs until a task ends, and returns its GPU. */
static struct running *advance(struct client *client, int free)
{
    int gpus = client->scenario->gpus, first = 0;
    const struct feeder_run *runs[REPLAY_MAX_GPUS];
    double seconds = INFINITY;

    for (int i = 0; i < gpus; i++)
        g_assert(client->gpus[i].feeder != NULL);
    for (int i = 0; i < gpus; i++) {
        const struct running *gpu = &client->gpus[i];

        runs[i] = &gpu->feeder->by_free_cores[free / gpus + (i < free % gpus)].runs[gpu->run];
        double to_end = gpu->left * gpu->size * runs[i]->elapsed_seconds;
        if (to_end < seconds) {
            seconds = to_end;
            first = i;
        }
    }
    for (int i = 0; i < gpus; i++) {
        struct running *gpu = &client->gpus[i];

        gpu->left -= seconds / (gpu->size * runs[i]->elapsed_seconds);
        gpu->task.elapsed_seconds += seconds;
        gpu->task.cpu_seconds += seconds * runs[i]->cpu_seconds / runs[i]->elapsed_seconds;
        gpu->core_seconds += seconds * runs[i]->cpu_job_cores;
    }
    return &client->gpus[first];
}

static double best_seconds(const struct scenario *scenario, const struct feeder *feeder)
{
    double best = INFINITY;

    for (int free = (cpus_of(scenario) - usable_cpus(scenario)) / scenario->gpus;
         free <= REPLAY_CORES_PER_GPU; free++) {
        double sum = 0;

        for (int i = 0; i < SWEEP_RUNS; i++)
            sum += feeder->by_free_cores[free].runs[i].elapsed_seconds;
        best = fmin(best, sum / SWEEP_RUNS);
    }
    return best;
}

static void finish_task(struct client *client, struct running *gpu, const struct feeder *feeder)
{
    struct replay_task done = gpu->task;

    gpu->busy = false;
    if (client->scenario->queue > client->scenario->gpus) {
        done = client->uploading;
        client->uploading = gpu->task;
    }
    if (done.id)
        client->request.reports[client->request.report_count++] = done;
    start_tasks(client, feeder);
}

struct score replay_host(const struct scenario *scenario, const struct feeder *before,
                         const struct feeder *after, const struct replay_server *server,
                         guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    struct client client = {scenario, server, server->attach(server->context), random,
                            .request = {.scenario = scenario, .profile = before->name}};
    int tasks = scenario->tasks * scenario->gpus;
    double best = 0, seconds = 0, core_seconds = 0, seconds_by_free[MAX_CPUS + 1] = {0},
           commonest = 0;

    for (int done = 0; done < tasks; done++) {
        const struct feeder *feeder = done < tasks / 2 ? before : after;

        fetch_work(&client);
        start_tasks(&client, feeder);
        g_assert(scenario->gpus > 0);
        int free = free_cores(&client);
        struct running *gpu = advance(&client, free);

        if (done >= scenario->unscored * scenario->gpus) {
            best += gpu->size * best_seconds(scenario, gpu->feeder);
            seconds += gpu->task.elapsed_seconds;
            core_seconds += gpu->core_seconds;
            seconds_by_free[free] += gpu->task.elapsed_seconds;
            commonest = fmax(commonest, seconds_by_free[free]);
        }
        finish_task(&client, gpu, feeder);
    }
    server->detach(client.session);
    return (struct score){best / seconds, best / seconds, core_seconds / seconds,
                          1 - commonest / seconds, ""};
}

struct score replay_fleet(const struct scenario *scenario, const struct sweep *sweep,
                          const struct replay_server *server, guint32 seed,
                          struct score hosts_r[SWEEP_HOSTS])
{
    static const char *const priorities[] = {"idle", "nice", "equal"};
    const int hosts = SWEEP_HOSTS;
    struct score total = {.worst_speed = INFINITY};

    for (int host = 0; host < hosts; host++) {
        /* The seed also picks which priority comes first, and so sets the figure for the others. */
        int profile = host / SWEEP_PRIORITIES, priority = (int)((host + seed) % SWEEP_PRIORITIES);
        const struct feeder *before = &sweep->feeders[profile][priority], *after = before;

        if (scenario->change == CHANGE_APP)
            after = &sweep->feeders[(profile + 1 + seed % (SWEEP_PROFILES - 1)) % SWEEP_PROFILES]
                                   [priority];
        if (scenario->change == CHANGE_OWNER)
            after = &sweep->feeders[profile][SWEEP_PRIORITIES - 1];
        struct score score = replay_host(scenario, before, after, server, seed * hosts + host);

        g_snprintf(score.worst_host, sizeof score.worst_host, "%s/%s", before->name,
                   priorities[priority]);
        if (hosts_r)
            hosts_r[profile * SWEEP_PRIORITIES + priority] = score;
        total.speed += score.speed / hosts;
        total.cores += score.cores / hosts;
        total.rare_share += score.rare_share / hosts;
        if (score.speed < total.worst_speed) {
            total.worst_speed = score.speed;
            g_strlcpy(total.worst_host, score.worst_host, sizeof total.worst_host);
        }
    }
    return total;
}

bool replay_meets_targets(const struct scenario *scenario, struct score score,
                          struct score always_one)
{
    return score.speed >= always_one.speed &&
           (scenario != replay_scenarios ||
            (score.speed >= TARGET_SPEED && score.worst_speed >= TARGET_WORST_SPEED &&
             score.cores >= TARGET_CORES));
}

struct baseline {
    const double *fixed_ncpus;
    int64_t last_id;
    int reports;
    double load_sum;
};

static void *baseline_attach(void *context)
{
    struct baseline *baseline = g_new0(struct baseline, 1);

    baseline->fixed_ncpus = context;
    return baseline;
}

/* Sends no figures with a job, as upstream does not. */
static void baseline_exchange(void *host, const struct replay_request *request,
                              struct replay_reply *reply_r)
{
    struct baseline *baseline = host;

    for (int i = 0; i < request->report_count; i++, baseline->reports++)
        baseline->load_sum += request->reports[i].cpu_seconds / request->reports[i].elapsed_seconds;
    if (baseline->fixed_ncpus)
        reply_r->ncpus = *baseline->fixed_ncpus;
    else
        reply_r->ncpus = baseline->reports ? baseline->load_sum / baseline->reports : 0.5;
    while (reply_r->task_count < request->wanted)
        reply_r->tasks[reply_r->task_count++].id = ++baseline->last_id;
}

struct replay_server replay_fixed_server(double *ncpus)
{
    return (struct replay_server){baseline_attach, baseline_exchange, g_free, ncpus};
}

struct replay_server replay_mean_server(void)
{
    return replay_fixed_server(NULL);
}
