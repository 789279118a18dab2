/* `tender share`: each submitter's share, usage and place in line. */
#include "base/clock.h"
#include "db/generation.h"
#include "db/submitter.h"
#include "report/shares.h"
#include "tools/cli/output.h"

#define MIN_SHARE 1e-6
#define MAX_SHARE 1e9

static void show_shares(const json_t *value)
{
    const json_t *places = json_object_get(value, "submitters");
    const json_t *excesses = json_object_get(value, "excess_memory");

    if (json_array_size(places) == 0) {
        output_text("No submitters yet. `tender submit` adds them.");
        return;
    }
    output_text_table(places, share_columns);
    output_text("\nUsage is in time of one CPU, and halves every %s. Rank 1 is served first.",
                text_seconds(cell_number(value, "half_life_seconds")).text);
    if (json_array_size(excesses) > 0) {
        output_text(
            "\nThese batches ask for far more memory than they use, and are charged for it:");
        output_text_table(excesses, excess_memory_columns);
    }
}

static bool run_share(struct cli *cli, GError **error)
{
    json_t *shares = shares_json(CLI_INQUIRY(cli), clock_now(), error);

    if (shares)
        output_with(cli, shares, show_shares);
    return shares != NULL;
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
