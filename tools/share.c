/* `tender share`: each submitter's share, usage and place in line. */
#include "policy/share.h"
#include "base/clock.h"
#include "db/generation.h"
#include "db/submitter.h"
#include "db/usage.h"
#include "tools/output.h"

#include <stdlib.h>

#define MIN_SHARE 1e-6
#define MAX_SHARE 1e9
/* A batch is named if it asks for this many times its peak, and the excess matters. */
#define EXCESS_FACTOR 3
#define EXCESS_BYTES GIGABYTE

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
static struct place *rank(const struct cli *cli, SubmitterUsages usages)
{
    const struct catalog *catalog = cli->catalog;
    struct place *places = arena_make(cli->arena, struct place, catalog->submitters.count);
    int64_t now = clock_now();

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

static void show_shares(const json_t *value)
{
    static const struct column place_columns[] = {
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
    static const struct column excess_columns[] = {
        {"batch", "Batch", CELL_PLAIN},
        {"submitter", "Submitter", CELL_PLAIN},
        {"asked_bytes", "Asks for", CELL_BYTES},
        {"peak_bytes", "Highest peak", CELL_BYTES},
        {"results_sampled", "Results sampled", CELL_PLAIN},
        {0},
    };
    const json_t *places = json_object_get(value, "submitters");
    const json_t *excesses = json_object_get(value, "excess_memory");

    if (json_array_size(places) == 0) {
        output_text("No submitters yet. `tender submit` adds them.");
        return;
    }
    output_text_table(places, place_columns);
    output_text("\nUsage is in time of one CPU, and halves every %s. Rank 1 is served first.",
                text_seconds(json_real_value(json_object_get(value, "half_life_seconds"))).text);
    if (json_array_size(excesses) > 0) {
        output_text(
            "\nThese batches ask for far more memory than they use, and are charged for it:");
        output_text_table(excesses, excess_columns);
    }
}

static bool run_share(struct cli *cli, GError **error)
{
    SubmitterUsages usages = {0};
    MemorySamples samples;

    if (!db_usage_read(cli->db, cli->arena, &usages, error) ||
        !db_memory_samples(cli->db, cli->arena, &samples, error))
        return false;
    output_with(cli,
                json_pack("{so so sf}", "submitters",
                          places_json(rank(cli, usages), cli->catalog->submitters.count),
                          "excess_memory", excesses_json(samples), "half_life_seconds",
                          cli->catalog->settings.share.half_life_seconds),
                show_shares);
    return true;
}

COMMAND(share, .name = "share", .arguments = "",
        .summary = "Show each submitter's share, usage and rank",
        .details = "Also names batches that ask for far more memory than their results used.",
        .examples = "tender share", .needs_db = true, .run = run_share);

static bool run_share_set(struct cli *cli, GError **error)
{
    const char *name = cli->args[0];
    bool known = false;
    double share;

    if (!text_is_name(name))
        return fail(error, ERROR_INPUT, "\"%s\" cannot name a submitter: " NAME_RULE, name);
    if (!text_parse_real(cli->args[1], &share) || share < MIN_SHARE || share > MAX_SHARE)
        return fail(error, ERROR_INPUT,
                    "the share is \"%s\"; give a number above 0, from %g to %g. To stop a "
                    "submitter's jobs, pause their batches",
                    cli->args[1], MIN_SHARE, MAX_SHARE);
    LIST_EACH (submitter, cli->catalog->submitters)
        known |= g_str_equal(submitter->name, name);
    db_begin(cli->db);
    db_submitter_set_share(cli->db, name, share);
    db_catalog_changed(cli->db);
    if (!db_commit(cli->db, error))
        return false;
    cli_announce(cli);
    output_line(cli, json_pack("{ss sf sb}", "submitter", name, "share", share, "new", !known),
                "%s %s has a share of %g.", known ? "Submitter" : "New submitter", name, share);
    return true;
}

COMMAND(share_set, .name = "share set", .arguments = "SUBMITTER SHARE", .min_args = 2,
        .max_args = 2, .summary = "Set a submitter's share",
        .details = "Shares are relative: one of 2 gets twice the usage of one of 1.",
        .examples = "tender share set lab2 3", .needs_db = true, .run = run_share_set);
