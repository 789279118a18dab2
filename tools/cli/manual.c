/* `tender manual`: the command table as a page of the manual, a man page or shell completion. */
#include "base/release.h"
#include "supervisor/blank.h"
#include "tools/cli/commands.h"
#include "tools/cli/output.h"

#include <stdio.h>

static const char *replace(struct arena *arena, const char *text, const char *pattern,
                           const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);

    return arena_own(arena, g_regex_replace(regex, text, -1, 0, replacement, 0, NULL), g_free);
}

static const char *usage(struct arena *arena, const struct command *command)
{
    return arena_own(arena, g_strjoin(" ", command->name, command->arguments, NULL), g_free);
}

/* Escapes what Markdown would take for markup, except between backquotes. */
static const char *markdown(struct arena *arena, const char *text)
{
    return replace(arena, text, "`[^`]*`(*SKIP)(*FAIL)|[<*|]|__", "\\\\\\0");
}

static void add_markdown(GString *page, struct arena *arena, const struct command *command)
{
    const char *heading = "\n| Option | |\n|---|---|\n";

    g_string_append_printf(page, "\n## %s\n\n`tender %s`\n\n%s.\n", command->name,
                           usage(arena, command), markdown(arena, command->summary));
    if (command->details && strstr(command->details, "\n ")) /* laid out by hand */
        g_string_append_printf(page, "\n```text\n%s\n```\n", command->details);
    else if (command->details)
        g_string_append_printf(page, "\n%s\n", markdown(arena, command->details));
    COMMAND_EACH_OPTION (option, command) {
        g_string_append_printf(page, "%s| `%s` | %s |\n", heading,
                               replace(arena, command_option_name(arena, option), "\\|", "\\\\|"),
                               markdown(arena, option->description));
        heading = "";
    }
    g_string_append_printf(page, "\n```sh\n%s\n```\n", command->examples);
}

static const char *roff(struct arena *arena, const char *text)
{
    text = replace(arena, replace(arena, text, "\\\\", "\\\\e"), "-", "\\\\-");
    text = replace(arena, replace(arena, text, "'", "\\\\(aq"), "^\\.", "\\\\&.");
    return replace(arena, replace(arena, text, "`([^`]*)`", "\\\\fB\\1\\\\fR"), "^$", ".PP");
}

static void add_man(GString *page, struct arena *arena, const struct command *command)
{
    g_string_append_printf(page, ".SS %s\n%s.\n", roff(arena, usage(arena, command)),
                           roff(arena, command->summary));
    if (command->details)
        g_string_append_printf(page, ".PP\n%s\n", roff(arena, command->details));
    COMMAND_EACH_OPTION (option, command)
        g_string_append_printf(page, ".TP\n.B %s\n%s\n",
                               roff(arena, command_option_name(arena, option)),
                               roff(arena, option->description));
    g_string_append_printf(page, ".PP\n%s\n",
                           replace(arena, roff(arena, command->examples), "\n", "\n.br\n"));
}

/* An option that takes a value ends in '='. */
static void add_bash(GString *script, struct arena *arena G_GNUC_UNUSED,
                     const struct command *command)
{
    g_string_append_printf(script, "        ['%s']='", command->name);
    COMMAND_EACH_OPTION (option, command)
        g_string_append_printf(script, " --%s%s", option->long_name,
                               option->arg_description ? "=" : "");
    g_string_append(script, "'\n");
}

static const struct format {
    const char *name, *frame; /* in deploy/ */
    void (*add)(GString *text, struct arena *arena, const struct command *command);
} formats[] = {
    {"markdown", "commands.md.in", add_markdown},
    {"man", "tender.1.in", add_man},
    {"bash", "completion.bash.in", add_bash},
    {0},
};

static bool run_manual(struct cli *cli, GError **error)
{
    const struct format *format = formats;
    g_autoptr(GString) all = g_string_new(NULL);

    while (format->name && !g_str_equal(format->name, cli->args[0]))
        format++;
    if (!format->name)
        return fail(error, ERROR_INPUT, "there is no format '%s'; use markdown, man or bash",
                    cli->args[0]);
    for (const struct command *const *command = command_all(); *command; command++)
        format->add(all, cli->arena, *command);

    const struct filling fillings[] = {
        {"@COMMANDS@", g_strchomp(all->str)}, {"@VERSION@", TENDER_VERSION}, {0}};
    const char *text = blank_fill_installed(cli->arena, format->frame, fillings, error);

    if (text && cli->json)
        output_with(cli, json_pack("{ss}", format->name, text), NULL);
    else if (text)
        fputs(text, stdout);
    return text != NULL;
}

COMMAND(manual, .name = "manual", .arguments = "FORMAT", .min_args = 1, .max_args = 1,
        .summary = "Describe every command",
        .details = "FORMAT is markdown, man, or bash for the completion script.",
        .examples = "tender manual man | man -l -\ntender manual bash > tender.bash",
        .run = run_manual);
