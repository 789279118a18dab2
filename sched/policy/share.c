#include "policy/share.h"

#include <math.h>

/* Bounds what a host can make a submitter pay by claiming absurd hardware. */
#define MAX_CHARGED_CPUS 1024

struct charge share_charge(const struct task *task, const struct host *host, double seconds,
                           double memory_bytes, const struct settings *settings)
{
    double cpus = fmin(task->avg_ncpus, MAX_CHARGED_CPUS);
    double memory_share = host->memory_bytes > 0 ? fmin(1, memory_bytes / host->memory_bytes) : 0;
    double memory_cpus = memory_share * MIN(host->cpus, MAX_CHARGED_CPUS);

    return (struct charge){
        .cpu = seconds * cpus,
        .memory = seconds * fmax(0, memory_cpus - cpus),
        .gpu = seconds * fmin(task->gpus, MAX_CHARGED_CPUS) * settings->share.gpu_weight,
    };
}

double share_decay(double age_seconds, const struct settings *settings)
{
    return exp2(-fmax(0, age_seconds) / settings->share.half_life_seconds);
}

struct charge charge_add(struct charge a, double factor, struct charge b)
{
    return (struct charge){a.cpu + factor * b.cpu, a.memory + factor * b.memory,
                           a.gpu + factor * b.gpu};
}

double charge_total(struct charge charge)
{
    return charge.cpu + charge.memory + charge.gpu;
}

double share_used(struct charge usage, double share)
{
    return charge_total(usage) / share;
}

struct entry {
    struct standing *standing;
    struct charge charge;
};

static GArray *empty_journal(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct entry));
}

static void standing_free(void *standing)
{
    g_ptr_array_unref(((struct standing *)standing)->lanes);
    g_free(standing);
}

struct standings *standings_new(void)
{
    struct standings *standings = g_new(struct standings, 1);

    standings->by_id = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, standing_free);
    standings->order = g_ptr_array_new();
    standings->journal = empty_journal();
    return standings;
}

void standings_free(struct standings *standings)
{
    g_array_unref(standings->journal);
    g_ptr_array_unref(standings->order);
    g_hash_table_unref(standings->by_id);
    g_free(standings);
}

struct standing *standings_get(struct standings *standings, int64_t submitter_id)
{
    struct standing *standing = g_hash_table_lookup(standings->by_id, &submitter_id);

    if (!standing) {
        standing = g_new(struct standing, 1);
        *standing = (struct standing){submitter_id, .share = 1, .lanes = g_ptr_array_new()};
        g_hash_table_insert(standings->by_id, &standing->submitter_id, standing);
    }
    return standing;
}

static int compare_standings(const void *left, const void *right)
{
    const struct standing *a = *(struct standing *const *)left;
    const struct standing *b = *(struct standing *const *)right;

    if (a->used != b->used)
        return a->used < b->used ? -1 : 1;
    return (a->submitter_id > b->submitter_id) - (a->submitter_id < b->submitter_id);
}

void standings_sort(struct standings *standings)
{
    for (guint i = 0; i < standings->order->len; i++) {
        struct standing *standing = standings->order->pdata[i];

        standing->used = share_used(standing->usage, standing->share);
    }
    g_ptr_array_sort(standings->order, compare_standings);
}

/* The sort is stable, so lanes that tie stay oldest first. */
static int compare_lanes(const void *left, const void *right)
{
    const struct lane_key *a = &(*(struct lane *const *)left)->key;
    const struct lane_key *b = &(*(struct lane *const *)right)->key;

    if (a->priority != b->priority)
        return a->priority > b->priority ? -1 : 1;
    return (a->kind < b->kind) - (a->kind > b->kind);
}

void standings_set_lanes(struct standings *standings, struct lane *const *lanes, size_t count)
{
    GPtrArray *order = standings->order;

    for (guint i = 0; i < order->len; i++)
        g_ptr_array_set_size(((struct standing *)order->pdata[i])->lanes, 0);
    g_ptr_array_set_size(order, 0);
    for (size_t i = 0; i < count; i++) {
        struct standing *standing = standings_get(standings, lanes[i]->key.submitter_id);

        if (standing->lanes->len == 0)
            g_ptr_array_add(order, standing);
        g_ptr_array_add(standing->lanes, lanes[i]);
    }
    for (guint i = 0; i < order->len; i++)
        g_ptr_array_sort(((struct standing *)order->pdata[i])->lanes, compare_lanes);
    standings_sort(standings);
}

/* The number of standings in the order that go before this one. */
static guint place_of(const GPtrArray *order, const struct standing *standing)
{
    guint low = 0, high = order->len;

    while (low < high) {
        guint middle = (low + high) / 2;

        if (compare_standings(&order->pdata[middle], &standing) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void book(struct standings *standings, struct entry entry, double sign)
{
    struct standing *standing = entry.standing;

    standing->usage = charge_add(standing->usage, sign, entry.charge);
    standing->unsaved = charge_add(standing->unsaved, sign, entry.charge);
    if (standing->lanes->len == 0)
        return;
    g_ptr_array_remove_index(standings->order, place_of(standings->order, standing));
    standing->used = share_used(standing->usage, standing->share);
    g_ptr_array_insert(standings->order, (int)place_of(standings->order, standing), standing);
}

void standings_charge(struct standings *standings, int64_t submitter_id, struct charge charge)
{
    struct entry entry = {standings_get(standings, submitter_id), charge};

    g_array_append_val(standings->journal, entry);
    book(standings, entry, 1);
}

GArray *standings_seal(struct standings *standings)
{
    GArray *journal = standings->journal;

    standings->journal = empty_journal();
    return journal;
}

void standings_undo(struct standings *standings, const GArray *journal)
{
    for (guint i = 0; i < journal->len; i++)
        book(standings, g_array_index(journal, struct entry, i), -1);
}
