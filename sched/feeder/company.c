#include "feeder/company.h"

#include "base/hash.h"
#include "db/lease.h"

/* A little under two of the feeder's ticks. */
#define ROUND_MICROSECONDS 1900000
/* A feeder that has not reported for this long is dead, and its leases are void. */
#define LIFE_SECONDS 6
/* So that every other feeder hears of it, however their rounds fall. */
#define BUSY_ROUNDS 3

struct company {
    int64_t feeder_id;
    int64_t next_round_us;
    GHashTable *busy; /* lane id -> rounds left */
    struct arena *arena;
    struct peers peers;
    bool peers_changed;
};

static int64_t lane_id(const struct lane_key *key)
{
    return hash_id(hash_bytes(HASH_START, key, sizeof *key));
}

/* Containers differ in host name, and copies of a virtual machine in boot id. */
static int64_t this_feeder(void)
{
    g_autofree char *folder = g_file_read_link("/proc/self/cwd", NULL); /* not $PWD */
    g_autofree char *boot = NULL;

    g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot, NULL, NULL);
    return hash_id(hash_text(hash_text(hash_text(HASH_START, g_get_host_name()), boot ? boot : ""),
                             folder ? folder : ""));
}

struct company *company_new(bool shared)
{
    struct company *company = g_new0(struct company, 1);

    company->feeder_id = this_feeder();
    company->next_round_us = shared ? 0 : INT64_MAX;
    company->busy = g_hash_table_new(NULL, NULL);
    company->arena = arena_new();
    return company;
}

void company_free(struct company *company)
{
    g_hash_table_unref(company->busy);
    arena_free(company->arena);
    g_free(company);
}

/* Counts a round off each busy lane, and lists those that are still busy. */
static Ids age_busy_lanes(struct company *company, struct arena *arena)
{
    GHashTableIter each;
    void *lane, *rounds;
    Ids lanes = {0};

    g_hash_table_iter_init(&each, company->busy);
    while (g_hash_table_iter_next(&each, &lane, &rounds)) {
        if (GPOINTER_TO_INT(rounds) == 0) {
            g_hash_table_iter_remove(&each);
        } else {
            g_hash_table_iter_replace(&each, GINT_TO_POINTER(GPOINTER_TO_INT(rounds) - 1));
            *LIST_ADD(arena, lanes) = (int64_t)GPOINTER_TO_SIZE(lane);
        }
    }
    return lanes;
}

bool company_keep(struct company *company, struct db *db, bool *begun_r, GError **error)
{
    int64_t now_us = g_get_monotonic_time();
    struct peers peers;

    *begun_r = now_us >= company->next_round_us;
    if (!*begun_r)
        return true;
    g_autoptr(Arena) arena = arena_new();

    if (!db_feeder_report(db, company->feeder_id, LIFE_SECONDS, age_busy_lanes(company, arena),
                          arena, &peers, error))
        return false;
    company->next_round_us = now_us + ROUND_MICROSECONDS;
    company->peers_changed = peers.count != company->peers.count;
    company->peers = peers;
    arena_free(company->arena);
    company->arena = g_steal_pointer(&arena);
    return true;
}

int64_t company_feeder_id(const struct company *company)
{
    return company->peers.count > 0 ? company->feeder_id : 0;
}

void company_note_issue(struct company *company, const struct lane_key *key)
{
    g_hash_table_insert(company->busy, GSIZE_TO_POINTER(lane_id(key)),
                        GINT_TO_POINTER(BUSY_ROUNDS));
}

bool company_is_busy_here(const struct company *company, const struct lane_key *key)
{
    return g_hash_table_contains(company->busy, GSIZE_TO_POINTER(lane_id(key)));
}

bool company_wants_deal(const struct company *company, const struct lane_key *key)
{
    return company->peers_changed ||
           (company->peers.count > 0 && (company_is_busy_here(company, key) ||
                                         ids_contain(company->peers.busy_lanes, lane_id(key))));
}
