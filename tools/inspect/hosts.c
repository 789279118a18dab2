/* `tender hosts`. */
#include "db/host_list.h"
#include "tools/cli/output.h"

static int limit = 50;

static const GOptionEntry options[] = {
    {"limit", 0, 0, G_OPTION_ARG_INT, &limit, "Most hosts to list (50)", "N"},
    {0},
};

static bool run_hosts(struct cli *cli, GError **error)
{
    static const struct column columns[] = {
        {"id", "HOST", CELL_PLAIN},
        {"name", "NAME", CELL_PLAIN},
        {"email", "ACCOUNT", CELL_PLAIN},
        {"platform", "PLATFORM", CELL_PLAIN},
        {"cpus", "CPUS", CELL_PLAIN},
        {"memory", "MEMORY", CELL_BYTES},
        {"gpu", "GPU", CELL_PLAIN},
        {"tasks", "TASKS", CELL_PLAIN},
        {"credit", "CREDIT", CELL_PLAIN},
        {"last_contact", "LAST CONTACT", CELL_TIME},
        {0},
    };
    g_autofree char *email = cli->arg_count ? g_ascii_strdown(cli->args[0], -1) : NULL;
    HostSummaries hosts;

    if (limit < 1)
        return fail(error, ERROR_INPUT, "--limit takes a number from 1 up");
    if (!db_hosts_list(cli->db, email, limit, cli->arena, &hosts, error))
        return false;
    json_t *rows = json_array();
    LIST_EACH (host, hosts)
        json_array_append_new(
            rows, json_pack("{s:I, s:o, s:o, s:o, s:i, s:f, s:o, s:I, s:f, s:I}", "id",
                            (json_int_t)host->id, "name", cell_from_text(host->name), "email",
                            cell_from_text(host->email), "platform", cell_from_text(host->platform),
                            "cpus", host->cpus, "memory", host->memory_bytes, "gpu",
                            *host->gpu_model ? cell_from_text(host->gpu_model) : json_null(),
                            "tasks", (json_int_t)host->tasks, "credit", host->credit,
                            "last_contact", (json_int_t)host->contact_time));
    output_table(cli, rows, columns,
                 email ? "No host of that account has been in touch."
                       : "No host has been in touch yet.");
    return true;
}

COMMAND(hosts, .name = "hosts", .arguments = "[EMAIL]", .min_args = 0, .max_args = 1,
        .summary = "List the newest hosts, or one account's",
        .examples = "tender -C proj hosts\ntender -C proj hosts volunteer@example.org",
        .options = options, .needs_db = true, .run = run_hosts);
