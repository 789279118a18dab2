/* One request with all that is known of its host, in memory. The scheduler loads a visit, policy
 * changes it and fills in the reply, and the scheduler stores what changed. `tender explain` does
 * the same and stores nothing. Everything lives in the visit's arena. */
#pragma once

#include "model/budget.h"
#include "model/refusal.h"
#include "model/reply.h"

#define TRICKLE_MAX_BYTES (4 << 20)

/* What a host's results have shown about one app version. */
struct host_version {
    int64_t version_id;
    int samples;             /* successes behind the next two */
    double seconds_per_fpop; /* a moving average */
    int streak;              /* successes in a row, or failures in a row if negative */
    int64_t day;             /* on which it was last sent or reported */
    int sent_today;
    struct budget budget; /* all zeroes if nothing is known */
    bool changed;         /* and so to be stored */
};

/* Marks the record as changed, and starts a new day's count if need be. */
void host_version_touch(struct host_version *record, int64_t now);

/* One account's say in the figure from which similar hosts start. */
struct budget_vote {
    int64_t version_id;
    const char *gpu_model, *os;
    int64_t account_id;
    double load;      /* CPUs that one task uses when it is not starved */
    double avg_ncpus; /* what its host settled on */
};

typedef LIST(struct budget_vote) BudgetVotes;

/* Gives a sample of bounded size of the votes on a version, in arena. With os NULL it is for any
 * system, and with gpu_model also NULL for any GPU. Each call costs a database round trip. */
struct vote_source {
    BudgetVotes (*read)(void *context, struct arena *arena, int64_t version_id,
                        const char *gpu_model, const char *os);
    void *context;
};

/* The host's row. */
struct host_record {
    int64_t id, account_id;
    int64_t rpc_seqno;
    int64_t create_time, contact_time, work_request_time;
    int64_t check_time;   /* no later than the first moment a task of its needs expiring; or 0 */
    int64_t profile_hash; /* of the description last stored */
    bool has_mail;
    const char *venue; /* "" for the account's */
    struct credit credit;
};

struct visit {
    struct arena *arena;
    const struct request *request;
    const struct catalog *catalog;
    struct vote_source votes;
    int64_t now;
    uint64_t random; /* the state of visit_random */

    struct account account;
    bool weak_key; /* the request came with it, and so may not change the account */
    struct host_record host;
    LIST(struct task) tasks; /* on the host; reported ones move from here to results */
    LIST(struct host_version *) versions;

    LIST(struct result) results;        /* in the order reported */
    LIST(struct budget_vote) new_votes; /* to be stored in place of this account's earlier ones */
    bool new_cross_project_id;          /* in account, and likewise */
    struct reply reply;
};

/* This host's record for a version: NULL from the first if there is none, a new one from the
 * second. Whoever alters a record sets its `changed`. */
struct host_version *visit_find_version(const struct visit *visit, int64_t version_id);
struct host_version *visit_version(struct visit *visit, int64_t version_id);

/* The client's own copy of a version, or NULL. */
const struct client_version *visit_echo(const struct visit *visit, const struct version *version);

/* Adds a line for the volunteer's event log. */
void visit_say(struct visit *visit, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Uniform in [0, 1). Not for secrets. */
double visit_random(struct visit *visit);

/* The host's own venue, or else its account's. */
static inline const char *visit_venue(const struct visit *visit)
{
    return *visit->host.venue ? visit->host.venue : visit->account.venue;
}
