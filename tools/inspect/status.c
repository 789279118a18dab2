/* `tender status`: the project at a glance. */
#include "db/population.h"
#include "supervisor/part.h"
#include "tools/cli/output.h"
#include "tools/jobs/batch.h"

/* Whether each part runs. Sets *up_r if all do. */
static json_t *parts_json(const struct cli *cli, bool *up_r)
{
    json_t *parts = json_object();

    *up_r = true;
    for (enum part part = 0; part < PART_SUPERVISOR; part++) {
        if (part_is_wanted(part, &cli->catalog->settings)) {
            bool runs = part_pid(cli->dir, part) > 0;

            json_object_set_new(parts, part_name(part), json_boolean(runs));
            *up_r = *up_r && runs;
        }
    }
    return parts;
}

static void show_parts(const json_t *status)
{
    g_autoptr(GString) stopped = g_string_new(NULL);
    const char *name;
    json_t *runs;

    json_object_foreach(json_object_get(status, "parts"), name, runs)
    {
        if (json_is_false(runs))
            g_string_append_printf(stopped, "%s%s", stopped->len ? ", " : "", name);
    }
    if (stopped->len == 0)
        output_text("Project   up");
    else
        output_text("Project   not running: %s. `tender up` starts them", stopped->str);
}

static void show_status(const json_t *status)
{
    const json_t *jobs = json_object_get(status, "jobs");

    show_parts(status);
    output_text("Jobs      %lld: %lld ready, %lld running, %lld done, %lld failed, %lld cancelled",
                cell_integer(jobs, "total"), cell_integer(jobs, "ready"),
                cell_integer(jobs, "running"), cell_integer(jobs, "done"),
                cell_integer(jobs, "failed"), cell_integer(jobs, "cancelled"));
    output_text("Batches   %lld unfinished", cell_integer(status, "unfinished_batches"));
    output_text("Hosts     %lld", cell_integer(status, "hosts"));
    output_text("Accounts  %lld", cell_integer(status, "accounts"));
    batch_show_problems(json_object_get(status, "problems"));
}

static bool run_status(struct cli *cli, GError **error)
{
    struct batch_census census;
    struct population population;
    bool up;

    if (!db_batch_census(cli->db, cli->arena, BATCHES_UNFINISHED, output_progress, &census,
                         error) ||
        !db_population(cli->db, &population, error))
        return false;
    json_t *problems =
        batch_problems(CLI_INQUIRY(cli), census.batches.items, census.batches.count, error);

    if (!problems)
        return false;
    json_t *parts = parts_json(cli, &up);

    output_with(cli,
                json_pack("{sb so so sI sI sI so}", "up", up, "parts", parts, "jobs",
                          batch_counts_json(&census.sum), "unfinished_batches",
                          (json_int_t)census.batches.count, "hosts", (json_int_t)population.hosts,
                          "accounts", (json_int_t)population.accounts, "problems", problems),
                show_status);
    return true;
}

COMMAND(status, .name = "status", .arguments = "",
        .summary = "Show the project's jobs, hosts and parts, and what needs attention",
        .examples = "tender status\ntender status --json", .needs_db = true, .run = run_status);
