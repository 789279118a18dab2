#include "tests/unit/budget_rig.h"

#include "proto/settings_file.h"

static const char *const gpu_types[RIG_VERSIONS] = {"NVIDIA", "intel_gpu"};

struct rig *rig_new(void)
{
    struct rig *rig = g_new0(struct rig, 1);
    struct catalog *catalog = catalog_new();

    *rig = (struct rig){
        catalog, 0.1, 1, g_array_new(false, false, sizeof(struct budget_vote)), catalog->arena, 0};
    settings_defaults(&catalog->settings);
    *LIST_ADD(rig->arena, catalog->apps) = (struct app){.id = 1, .name = "app", .title = "App"};
    for (int i = 0; i < RIG_VERSIONS; i++)
        *LIST_ADD(rig->arena, catalog->versions) = (struct version){.id = i + 1,
                                                                    .app = catalog->apps.items,
                                                                    .number = 100,
                                                                    .platform = "linux",
                                                                    .class_name = gpu_types[i]};
    return rig;
}

void rig_free(struct rig *rig)
{
    g_array_unref(rig->votes);
    catalog_unref(rig->catalog);
    g_free(rig);
}

struct rig_host *rig_host_new(struct rig *rig)
{
    struct rig_host *host = g_new0(struct rig_host, 1);

    host->rig = rig;
    host->account_id = ++rig->last_id;
    host->tasks = g_array_new(false, false, sizeof(struct task));
    host->request.host = (struct host){
        .client_version = 72005, .cpus = 4, .os_name = "Linux", .gpus = {host->gpus, 1}};
    host->request.versions.items = host->echoes;
    host->request.versions.count = RIG_VERSIONS;
    for (int i = 0; i < RIG_VERSIONS; i++) {
        host->gpus[i] = (struct gpu){.type = gpu_types[i], .model = "model", .count = 1};
        host->echoes[i] =
            (struct client_version){"app", "linux", gpu_types[i], .gpu_type = gpu_types[i]};
        host->stored[i] = g_string_new(NULL);
    }
    return host;
}

void rig_host_free(struct rig_host *host)
{
    for (int i = 0; i < RIG_VERSIONS; i++)
        g_string_free(host->stored[i], true);
    g_array_unref(host->tasks);
    g_free(host);
}

static BudgetVotes read_votes(void *context, struct arena *arena, int64_t version_id,
                              const char *gpu_model, const char *os G_GNUC_UNUSED)
{
    const struct rig *rig = context;
    BudgetVotes votes = {0};

    for (guint i = 0; i < rig->votes->len; i++) {
        const struct budget_vote *vote = &g_array_index(rig->votes, struct budget_vote, i);

        if (vote->version_id == version_id && g_str_equal(vote->gpu_model, gpu_model))
            *LIST_ADD(arena, votes) = *vote;
    }
    return votes;
}

static void store_vote(struct rig *rig, struct budget_vote vote)
{
    for (guint i = rig->votes->len; i-- > 0;) {
        const struct budget_vote *old = &g_array_index(rig->votes, struct budget_vote, i);

        if (old->account_id == vote.account_id && old->version_id == vote.version_id)
            g_array_remove_index(rig->votes, i);
    }
    vote.gpu_model = g_intern_string(vote.gpu_model);
    vote.os = g_intern_string(vote.os);
    g_array_append_val(rig->votes, vote);
}

static void take_report(struct rig_host *host, struct visit *visit, const struct replay_task *ended)
{
    struct report *report = arena_make(visit->arena, struct report, 1);
    guint index = 0;

    while (g_array_index(host->tasks, struct task, index).id != ended->id)
        g_assert_cmpuint(++index, <, host->tasks->len);
    report->cpu_seconds = ended->cpu_seconds;
    report->elapsed_seconds = ended->elapsed_seconds;
    *LIST_ADD(visit->arena, visit->results) =
        (struct result){g_array_index(host->tasks, struct task, index), OUTCOME_SUCCESS, report};
    g_array_remove_index(host->tasks, index);
}

static void send_version(struct rig_host *host, struct visit *visit, int index, int wanted,
                         struct replay_reply *reply_r)
{
    struct rig *rig = host->rig;
    struct offer *offer = arena_make(visit->arena, struct offer, 1);

    offer->version = &rig->catalog->versions.items[index];
    offer->usage = (struct usage){
        .gpu = &host->gpus[index], .gpus = rig->class_gpus, .avg_ncpus = rig->class_ncpus};
    if (!wanted && !budget_wants_update(visit, offer->version))
        return;
    int limit = budget_offer(visit, offer);

    *LIST_ADD(visit->arena, visit->reply.offers) = offer;
    reply_r->ncpus = offer->usage.avg_ncpus;
    while (reply_r->task_count < MIN(wanted, limit)) {
        struct task task = {.id = ++rig->last_id,
                            .version_id = offer->version->id,
                            .fpops = 1e13,
                            .gpu_type = gpu_types[index],
                            .avg_ncpus = reply_r->ncpus,
                            .gpus = rig->class_gpus};

        budget_mark_task(visit, offer, &task);
        g_array_append_val(host->tasks, task);
        reply_r->tasks[reply_r->task_count++] =
            (struct replay_task){.id = task.id, .ncpus = offer->per_job ? reply_r->ncpus : 0};
    }
}

void rig_visit(struct rig_host *host, const struct replay_task *reports, int report_count,
               const int wanted[RIG_VERSIONS], struct replay_reply replies_r[RIG_VERSIONS])
{
    g_autoptr(Arena) arena = arena_new();
    struct visit visit = {.arena = arena,
                          .request = &host->request,
                          .catalog = host->rig->catalog,
                          .votes = {read_votes, host->rig},
                          .account.id = host->account_id};

    host->request.rpc_seqno++;
    for (int i = 0; i < RIG_VERSIONS; i++) {
        /* A version that the client does not hold yet matches none. */
        host->echoes[i].number = host->echoes[i].avg_ncpus > 0 ? 100 : 0;
        if (host->stored[i]->len)
            budget_decode((struct span){host->stored[i]->str, host->stored[i]->len},
                          &visit_version(&visit, i + 1)->budget);
    }
    for (int i = 0; i < report_count; i++)
        take_report(host, &visit, &reports[i]);
    for (guint i = 0; i < host->tasks->len; i++)
        *LIST_ADD(arena, visit.tasks) = g_array_index(host->tasks, struct task, i);
    budget_observe(&visit);
    for (int i = 0; i < RIG_VERSIONS; i++) {
        replies_r[i].ncpus = replies_r[i].task_count = 0;
        send_version(host, &visit, i, wanted[i], &replies_r[i]);
    }
    LIST_EACH (record, visit.versions)
        if ((*record)->changed)
            budget_encode(&(*record)->budget,
                          g_string_truncate(host->stored[(*record)->version_id - 1], 0));
    LIST_EACH (vote, visit.new_votes)
        store_vote(host->rig, *vote);
}

static void *attach(void *rig)
{
    return rig_host_new(rig);
}

static void detach(void *host)
{
    rig_host_free(host);
}

static void exchange(void *session, const struct replay_request *request,
                     struct replay_reply *reply_r)
{
    struct rig_host *host = session;
    const struct scenario *scenario = request->scenario;
    struct replay_reply replies[RIG_VERSIONS];

    host->request.host.client_version = scenario->client_version;
    host->request.host.cpus = scenario->gpus * REPLAY_CORES_PER_GPU;
    host->request.host.prefs.max_ncpus_pct = scenario->cpu_percent;
    host->gpus[0].count = scenario->gpus;
    host->gpus[0].model = request->profile; /* keeps the profiles' votes apart */
    host->echoes[0].avg_ncpus = request->echoed_ncpus;
    rig_visit(host, request->reports, request->report_count, (int[RIG_VERSIONS]){request->wanted},
              replies);
    *reply_r = replies[0];
}

struct replay_server rig_server(struct rig *rig)
{
    return (struct replay_server){attach, exchange, detach, rig};
}
