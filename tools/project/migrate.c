/* `tender migrate`. */
#include "db/migrate.h"
#include "supervisor/control.h"
#include "tools/cli/output.h"
#include "tools/cli/session.h"
#include "tools/project/apply.h"

static gboolean dry_run;

static bool run_migrate(struct cli *cli, GError **error)
{
    Migrations pending;

    if (!session_reach(cli, error) || !db_migrations_pending(cli->db, cli->arena, &pending, error))
        return false;
    bool applies = pending.count > 0 && !dry_run, restarts = applies && control_is_up(cli->dir);
    json_t *names = json_array();

    LIST_EACH (migration, pending) {
        json_array_append_new(names, json_string(migration->name));
        if (!cli->json)
            output_text("%s%s", migration->name,
                        migration->begun ? " (from where it stopped)" : "");
    }
    if (applies && !(restarts ? apply_restart(cli, error) : apply_project(cli, false, error))) {
        json_decref(names);
        return false;
    }
    output_line(
        cli,
        json_pack("{so sb sb}", "migrations", names, "applied", applies, "restarted", restarts),
        "%s",
        restarts        ? "Applied these migrations, and restarted the services."
        : applies       ? "Applied these migrations."
        : pending.count ? "`tender migrate` would apply these migrations."
                        : "The schema is up to date.");
    return true;
}

static const GOptionEntry options[] = {
    {"dry-run", 0, 0, G_OPTION_ARG_NONE, &dry_run, "Only list the migrations that are due", NULL},
    {0},
};

COMMAND(migrate, .name = "migrate", .summary = "Bring the database's schema up to this version",
        .details =
            "A project that is up serves on meanwhile, and then switches to this version as\n"
            "with `tender restart`. A migration that was cut off is carried on. An older\n"
            "Tender refuses the database afterwards.",
        .examples = "tender -C myproject migrate --dry-run\ntender -C myproject migrate",
        .options = options, .run = run_migrate);
