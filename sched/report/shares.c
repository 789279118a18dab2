#include "report/shares.h"

#include "db/submitter.h"
#include "db/usage.h"
#include "policy/share.h"

#include <stdlib.h>

/* A batch is named if it asks for this many times its peak, and the excess matters. */
#define EXCESS_FACTOR 3
#define EXCESS_BYTES GIGABYTE

const struct column share_columns[] = {
    {"rank", "Rank", CELL_PLAIN},
    {"submitter", "Submitter", CELL_PLAIN},
    {"share", "Share", CELL_PLAIN},
    {"share_fraction", "Entitled", CELL_PERCENT},
    {"usage_fraction", "Used", CELL_PERCENT},
    {"cpu", "CPU", CELL_SECONDS},
    {"memory", "Memory", CELL_SECONDS},
    {"gpu", "GPU", CELL_SECONDS},
    {0},
};

const struct column excess_memory_columns[] = {
    {"batch", "Batch", CELL_PLAIN},
    {"submitter", "Submitter", CELL_PLAIN},
    {"asked_bytes", "Asks for", CELL_BYTES},
    {"peak_bytes", "Highest peak", CELL_BYTES},
    {"results_sampled", "Results sampled", CELL_PLAIN},
    {0},
};

struct place {
    const struct submitter *submitter;
    struct charge usage;
};

static int compare_places(const void *a, const void *b)
{
    const struct place *one = a, *other = b;
    double lead = share_used(one->usage, one->submitter->share) -
                  share_used(other->usage, other->submitter->share);

    return lead != 0 ? (lead > 0 ? 1 : -1) : (int)(one->submitter - other->submitter);
}

/* One for each submitter, the next to be served first. */
static struct place *rank(const struct inquiry *inquiry, SubmitterUsages usages, int64_t now)
{
    const struct catalog *catalog = inquiry->catalog;
    struct place *places = arena_make(inquiry->arena, struct place, catalog->submitters.count);

    for (size_t i = 0; i < catalog->submitters.count; i++)
        places[i].submitter = &catalog->submitters.items[i];
    LIST_EACH (usage, usages) {
        const struct submitter *submitter = catalog_submitter(catalog, usage->submitter_id);
        double left = share_decay((double)(now - usage->time), &catalog->settings);

        if (submitter)
            places[submitter - catalog->submitters.items].usage =
                charge_add((struct charge){0}, left, usage->usage);
    }
    qsort(places, catalog->submitters.count, sizeof *places, compare_places);
    return places;
}

static json_t *places_json(const struct place *places, size_t count)
{
    json_t *rows = json_array();
    double shares = 0, usages = 0;

    for (size_t i = 0; i < count; i++) {
        shares += places[i].submitter->share;
        usages += charge_total(places[i].usage);
    }
    for (size_t i = 0; i < count; i++) {
        const struct submitter *submitter = places[i].submitter;
        struct charge usage = places[i].usage;

        json_array_append_new(rows, json_pack("{sI ss sf sf sf sf sf sf sf}", "rank",
                                              (json_int_t)i + 1, "submitter", submitter->name,
                                              "share", submitter->share, "share_fraction",
                                              submitter->share / shares, "usage_fraction",
                                              usages > 0 ? charge_total(usage) / usages : 0,
                                              "usage", charge_total(usage), "cpu", usage.cpu,
                                              "memory", usage.memory, "gpu", usage.gpu));
    }
    return rows;
}

static json_t *excesses_json(MemorySamples samples)
{
    json_t *rows = json_array();

    LIST_EACH (sample, samples)
        if (sample->asked_bytes >= EXCESS_FACTOR * sample->peak_bytes &&
            sample->asked_bytes - sample->peak_bytes >= EXCESS_BYTES)
            json_array_append_new(rows,
                                  json_pack("{ss ss sf sf sI}", "batch", sample->batch, "submitter",
                                            sample->submitter, "asked_bytes", sample->asked_bytes,
                                            "peak_bytes", sample->peak_bytes, "results_sampled",
                                            (json_int_t)sample->results));
    return rows;
}

json_t *shares_json(const struct inquiry *inquiry, int64_t now, GError **error)
{
    const struct catalog *catalog = inquiry->catalog;
    SubmitterUsages usages;
    MemorySamples samples;

    if (!db_usage_read(inquiry->db, inquiry->arena, &usages, error) ||
        !db_memory_samples(inquiry->db, inquiry->arena, &samples, error))
        return NULL;
    return json_pack("{so so sf}", "submitters",
                     places_json(rank(inquiry, usages, now), catalog->submitters.count),
                     "excess_memory", excesses_json(samples), "half_life_seconds",
                     catalog->settings.share.half_life_seconds);
}
