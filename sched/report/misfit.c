#include "report/misfit.h"

#include "db/misfit.h"
#include "policy/advice.h"
#include "proto/request.h"
#include "rpc/desk.h"

#define HOSTS_AT_ONCE 50

/* What the hosts so far have made of one suspect. */
struct verdict {
    bool fits;
    enum refusal_stage stage; /* of the host that came nearest to taking it */
    const char *reason;
};

struct trial {
    const struct inquiry *inquiry;
    struct desk *desk;
    Suspects suspects;
    struct verdict *verdicts; /* one for each suspect */
    size_t cleared;
};

/* The next few hosts as they last described themselves, with no tasks. */
static bool load_idle_hosts(struct desk *desk, struct arena *arena, SampleHosts hosts, size_t first,
                            Visits *visits_r, GError **error)
{
    for (size_t i = first; i < MIN(first + HOSTS_AT_ONCE, hosts.count); i++) {
        struct request *request = request_parse(arena, hosts.items[i].request, NULL);

        if (!request)
            continue;
        request->authenticator = hosts.items[i].authenticator;
        request->host_id = hosts.items[i].id;
        *LIST_ADD(arena, *visits_r) = desk_new_visit(desk, arena, request);
    }
    if (!desk_admit(desk, visits_r, error))
        return false;
    LIST_EACH (visit, *visits_r)
        (*visit)->tasks.count = 0;
    return true;
}

static void try_suspect(struct trial *trial, struct visit *visit, struct demand *demand,
                        size_t index)
{
    const struct suspect *suspect = &trial->suspects.items[index];
    const struct app *app = catalog_app(visit->catalog, suspect->lane.app_id);
    struct verdict *verdict = &trial->verdicts[index];
    struct arena *arena = trial->inquiry->arena;

    if (!app || verdict->fits)
        return;
    const struct choice *choice = demand_choice(demand, visit, app);

    demand->refusal = (struct refusal){0};
    if (choice->usable == 0)
        advice_note_choice(demand, choice);
    /* A limit, such as the daily quota, passes with time. */
    if (demand->refusal.stage == STAGE_LIMIT ||
        demand_match(demand, visit, choice, &suspect->lane, suspect->job.size, &suspect->job,
                     host_usable_disk(&visit->request->host))) {
        verdict->fits = true;
        trial->cleared++;
    } else if (demand->refusal.stage > verdict->stage) {
        verdict->stage = demand->refusal.stage;
        verdict->reason = arena_printf(arena, "; host %ld is told: %s %s", visit->host.id,
                                       app->name, refusal_text(arena, &demand->refusal));
    }
}

static void try_resource(struct trial *trial, struct visit *visit, const struct gpu *gpu)
{
    struct demand demand;

    demand_init(&demand, visit, gpu);
    for (size_t i = 0; i < trial->suspects.count; i++)
        try_suspect(trial, visit, &demand, i);
}

static bool try_hosts(struct trial *trial, SampleHosts hosts, GError **error)
{
    for (size_t i = 0; i < hosts.count && trial->cleared < trial->suspects.count;
         i += HOSTS_AT_ONCE) {
        g_autoptr(Arena) arena = arena_new();
        Visits visits = {0};

        if (trial->inquiry->progress)
            trial->inquiry->progress("hosts checked", (int64_t)i, (int64_t)hosts.count);
        if (!load_idle_hosts(trial->desk, arena, hosts, i, &visits, error))
            return false;
        LIST_EACH (visit, visits) {
            try_resource(trial, *visit, NULL);
            LIST_EACH (gpu, (*visit)->request->host.gpus)
                try_resource(trial, *visit, gpu);
        }
    }
    return true;
}

static Misfits describe(const struct trial *trial, size_t hosts)
{
    struct arena *arena = trial->inquiry->arena;
    Misfits misfits = {0};

    for (size_t i = 0; i < trial->suspects.count && hosts > 0; i++) {
        const struct suspect *suspect = &trial->suspects.items[i];
        const struct verdict *verdict = &trial->verdicts[i];

        if (verdict->fits ||
            (misfits.count && misfits.items[misfits.count - 1].batch_id == suspect->job.batch_id))
            continue;
        *LIST_ADD(arena, misfits) = (struct misfit){
            suspect->job.batch_id,
            arena_printf(arena, "has jobs, such as %s, that fit none of the %zu host(s) checked%s",
                         suspect->name, hosts, verdict->reason ? verdict->reason : "")};
    }
    return misfits;
}

bool misfits_find(const struct inquiry *inquiry, int64_t batch_id, Misfits *misfits_r,
                  GError **error)
{
    g_autoptr(Desk) desk = desk_new(inquiry->db, inquiry->dir, true);
    struct trial trial = {.inquiry = inquiry, .desk = desk};
    SampleHosts hosts;

    if (!desk_prepare(desk, error))
        return false;
    db_begin_snapshot(inquiry->db);
    if (!db_misfit_hosts(inquiry->db, inquiry->arena, &hosts, error) ||
        !db_misfit_suspects(inquiry->db, inquiry->arena, batch_id, &trial.suspects, error))
        return false;
    trial.verdicts = arena_make(inquiry->arena, struct verdict, trial.suspects.count);
    if (!try_hosts(&trial, hosts, error))
        return false;
    *misfits_r = describe(&trial, hosts.count);
    return db_commit(inquiry->db, error);
}
