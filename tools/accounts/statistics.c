/* tender statistics. */
#include "account/statistics.h"
#include "tools/cli/output.h"

static bool statistics(struct cli *cli, GError **error)
{
    const struct settings *settings = &cli->catalog->settings;
    struct listed_totals totals;

    if (!settings->accounts.export_statistics)
        return fail(error, ERROR_INPUT,
                    "the project publishes no statistics; set export_statistics = yes under "
                    "[accounts] in tender.conf, and run `tender reload`");
    if (!statistics_export(cli->db, cli->catalog, cli->dir, &totals, error))
        return false;
    int64_t users = totals.rows[LISTED_USERS], hosts = totals.rows[LISTED_HOSTS];

    output_line(cli,
                json_pack("{sI sI sf}", "users", (json_int_t)users, "hosts", (json_int_t)hosts,
                          "credit", totals.credit),
                "Published at %s" PATH_STATISTICS "/. Accounts: %ld. Hosts: %ld.",
                settings->project.url, users, hosts);
    return true;
}

COMMAND(statistics, .name = "statistics", .arguments = "",
        .summary = "Export credit for statistics sites now",
        .details = "The running project does this once a day by itself.",
        .examples = "tender statistics", .needs_db = true, .run = statistics);
