/* Which account and host a request comes from. */
#include "rpc/desk.h"

#include "proto/project_prefs.h"

#define WRONG_KEY_DELAY_SECONDS HOUR
#define BANNED_DELAY_SECONDS DAY
#define CROSS_PROJECT_ID_LENGTH 32

static void turn_away(struct visit *visit)
{
    bool banned = visit->account.banned;

    *LIST_ADD(visit->arena, visit->reply.messages) = (struct message){
        banned ? "The project's admins have banned this account."
               : "Invalid or missing account key: it matches no account here. Remove this "
                 "project and add it again.",
        true};
    visit->reply.request_delay = banned ? BANNED_DELAY_SECONDS : WRONG_KEY_DELAY_SECONDS;
}

/* A count below the stored one means that the client's state was copied or restored. The original
 * may still be running, so the copy becomes a host of its own. */
static bool is_known_host(const struct desk *desk, const struct visit *visit)
{
    return visit->host.id && visit->host.account_id == visit->account.id &&
           (visit->request->rpc_seqno >= visit->host.rpc_seqno || desk->look_only);
}

static void forget_host(struct visit *visit)
{
    visit->host = (struct host_record){
        .account_id = visit->account.id, .create_time = visit->now, .venue = ""};
    visit->tasks.count = 0;
    visit->versions.count = 0;
}

/* A client with no usable id may have been here before: our reply was lost, or it attached again.
 */
static bool assign_host(struct desk *desk, struct visit *visit, const Visits *all, GError **error)
{
    bool copied = visit->host.id && visit->host.account_id == visit->account.id;
    int64_t twin_id = 0;

    forget_host(visit);
    if (!copied && !db_host_find_twin(desk->db, visit, &twin_id, error))
        return false;
    if (!twin_id)
        return desk->look_only ||
               db_host_create(desk->db, visit->account.id, visit->now, &visit->host.id, error);
    LIST_EACH (other, *all)
        if ((*other)->host.id == twin_id)
            return fail(error, ERROR_DB_CONFLICT, "two requests come from host %ld", twin_id);
    visit->host.id = twin_id;
    return db_visits_load(desk->db, &(Visits){&visit, 1}, !desk->look_only, error);
}

/* Statistics sites join a volunteer's projects by this id, and clients spread the oldest one. */
static void adopt_cross_project_id(struct visit *visit)
{
    const char *id = visit->request->cross_project_id;

    visit->new_cross_project_id = !visit->weak_key && strlen(id) == CROSS_PROJECT_ID_LENGTH &&
                                  !id[strspn(id, G_CSET_DIGITS "abcdef")] &&
                                  !g_str_equal(id, visit->account.cross_project_id);
    if (visit->new_cross_project_id)
        visit->account.cross_project_id = id;
}

/* Clients keep global preferences for all their projects, so they go out only when newer. */
static bool load_preferences(struct desk *desk, struct visit *visit, GError **error)
{
    struct account *account = &visit->account;

    visit->reply.venue = visit_venue(visit);
    if ((double)account->global_prefs_time > visit->request->host.prefs.mod_time &&
        !db_visit_load_global_prefs(desk->db, visit, error))
        return false;
    return project_prefs_parse(visit->arena, account->prefs_xml, visit->reply.venue,
                               &account->prefs, error);
}

static bool admit(struct desk *desk, struct visit *visit, const Visits *all, GError **error)
{
    if (is_known_host(desk, visit)) {
        visit->host.rpc_seqno = visit->request->rpc_seqno;
    } else if (assign_host(desk, visit, all, error)) {
        visit->reply.host_id_is_new = true;
        visit->host.rpc_seqno = 0; /* the client starts its count again */
    } else {
        return false;
    }
    visit->host.contact_time = visit->now;
    adopt_cross_project_id(visit);
    return load_preferences(desk, visit, error);
}

bool desk_admit(struct desk *desk, Visits *visits, GError **error)
{
    size_t admitted = 0;

    if (!db_visits_load(desk->db, visits, !desk->look_only, error))
        return false;
    LIST_EACH (visit, *visits) {
        if ((*visit)->account.id && !(*visit)->account.banned)
            visits->items[admitted++] = *visit;
        else
            turn_away(*visit);
    }
    visits->count = admitted;
    LIST_EACH (visit, *visits)
        if (!admit(desk, *visit, visits, error))
            return false;
    return true;
}
