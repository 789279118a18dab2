/* `tender settings`: the values in force, and the manual's page about them. */
#include "base/layout.h"
#include "proto/settings_file.h"
#include "proto/settings_table.h"
#include "tools/cli/output.h"
#include "tools/cli/session.h"

#include <stdio.h>

static gboolean manual;

static const char manual_start[] =
    "# Settings\n\n"
    "<!-- Made by `tender settings --manual` from sched/proto/settings_table.c. -->\n\n"
    "A project's settings are in its `tender.conf`. `tender reload` checks and applies the file,\n"
    "and `tender settings` lists the values in force.\n\n"
    "```ini\n[scheduler]\nmin_interval = 30s   # a comment\nmax_request = 64M\n```\n\n"
    "Sizes take K, M, G or T (powers of 1024), and durations s, m, h or d. Letter case makes no\n"
    "difference. An unknown or repeated setting is an error. Put a value that holds `#` or `;`\n"
    "in quotes.\n\n"
    "The last column says what a new value takes: `reload` alone; a `restart` of that one "
    "service,\n"
    "which reload does; or `down, up`.\n";

static void print_manual(struct arena *arena)
{
    static const char *const effects[] = {
        [EFFECT_RELOAD] = "reload", [EFFECT_RESTART] = "restart", [EFFECT_DOWN_UP] = "down, up"};
    const char *section = "";

    fputs(manual_start, stdout);
    for (const struct setting *setting = setting_table; setting->key; setting++) {
        if (!g_str_equal(section, setting->section))
            printf("\n## [%s]\n\n| Setting | Default | Range | Meaning | Takes |\n"
                   "|---|---|---|---|---|\n",
                   section = setting->section);
        printf("| `%s` | %s | %s | %s | %s |\n", setting->key, setting->initial,
               setting_range(setting, arena), setting->help, effects[setting->effect]);
    }
}

static bool run_settings(struct cli *cli, GError **error)
{
    static const struct column columns[] = {
        {"setting", "Setting", CELL_PLAIN},
        {"value", "Value", CELL_PLAIN},
        {"default", "Default", CELL_PLAIN},
        {0},
    };
    struct settings settings;

    if (manual) {
        print_manual(cli->arena);
        return true;
    }
    if (!session_check_folder(cli, error) ||
        !settings_read(cli->arena, cli_path(cli, PATH_APPLIED_SETTINGS), &settings, error))
        return false;

    json_t *rows = json_array();
    for (const struct setting *setting = setting_table; setting->key; setting++)
        json_array_append_new(
            rows, json_pack("{ss ss ss ss}", "setting",
                            arena_printf(cli->arena, "%s.%s", setting->section, setting->key),
                            "value", setting_format(setting, cli->arena, &settings), "default",
                            setting->initial, "help", setting->help));
    output_table(cli, rows, columns, "");
    return true;
}

static const GOptionEntry options[] = {
    {"manual", 0, 0, G_OPTION_ARG_NONE, &manual, "Describe every setting, in Markdown", NULL},
    {0},
};

COMMAND(settings, .name = "settings", .summary = "List the settings in force",
        .examples = "tender -C myproject settings\ntender settings --manual", .options = options,
        .run = run_settings);
