#include "tools/cli/commands.h"

#include "base/suggest.h"

#include <stdio.h>

#define MOST_COMMANDS 128

static const struct command *commands[MOST_COMMANDS + 1]; /* in order of name; ends in NULL */

static const char first_steps[] =
    "tender init myproject --url http://127.0.0.1:8080/\n"
    "tender -C myproject up\n"
    "tender -C myproject app add sim\n"
    "tender -C myproject version add sim 1.00 x86_64-pc-linux-gnu sim\n"
    "tender -C myproject user add me@example.org\n"
    "tender -C myproject submit sim jobs.jsonl\n"
    "tender -C myproject status";

void cli_register(const struct command *command)
{
    size_t at = g_strv_length((char **)commands);

    g_assert(at < MOST_COMMANDS);
    for (; at > 0 && strcmp(commands[at - 1]->name, command->name) > 0; at--)
        commands[at] = commands[at - 1];
    commands[at] = command;
}

const struct command *const *command_all(void)
{
    return commands;
}

const char *command_option_name(struct arena *arena, const GOptionEntry *option)
{
    const char *value = option->arg_description;

    return arena_printf(arena, "--%s%s%s", option->long_name, value ? " " : "", value ? value : "");
}

static const struct command *named(const char *name)
{
    const struct command **command = commands;

    while (*command && !g_str_equal((*command)->name, name))
        command++;
    return *command;
}

const struct command *command_find(const char *first, const char *second)
{
    g_autofree char *both = g_strjoin(" ", first, second, NULL);

    if (strchr(first, ' '))
        return NULL;
    return named(both) ? named(both) : named(first);
}

static bool in_group(const struct command *command, const char *group)
{
    return g_str_has_prefix(command->name, group) && command->name[strlen(group)] == ' ';
}

bool command_is_group(const char *word)
{
    for (const struct command **command = commands; *command; command++) {
        if (in_group(*command, word))
            return true;
    }
    return false;
}

void command_fail_unknown(const char *first, const char *second, GError **error)
{
    g_autofree char *both = g_strjoin(" ", first, second, NULL);
    struct suggestion by_both = {.typed = both}, by_first = {.typed = first};

    for (const struct command **command = commands; *command; command++) {
        suggestion_offer(&by_both, (*command)->name);
        suggestion_offer(&by_first, (*command)->name);
    }
    bool group = command_is_group(first);
    const char *best = by_both.best || group ? by_both.best : by_first.best;

    if (best)
        fail(error, ERROR_INPUT, "there is no command '%s'; did you mean `tender %s`?",
             group || by_both.best ? both : first, best);
    else if (group)
        fail(error, ERROR_INPUT, "there is no command '%s'; see `tender %s --help`", both, first);
    else
        fail(error, ERROR_INPUT, "there is no command '%s'; `tender --help` lists them", first);
}

static void print_indented(const char *lines)
{
    g_auto(GStrv) split = g_strsplit(lines, "\n", -1);

    for (char **line = split; *line; line++) {
        if (**line)
            printf("  %s\n", *line);
    }
}

static void print_options(const struct command *command)
{
    g_autoptr(Arena) arena = arena_new();
    int width = (int)strlen("-C DIR");

    COMMAND_EACH_OPTION (option, command)
        width = MAX(width, (int)strlen(command_option_name(arena, option)));
    puts("\nOptions:");
    COMMAND_EACH_OPTION (option, command)
        printf("  %-*s  %s\n", width, command_option_name(arena, option), option->description);
    printf("  %-*s  %s\n", width, "-C DIR", "The project's folder (default: the current one)");
    printf("  %-*s  %s\n", width, "--json", "Print JSON");
}

void command_print_list(const char *group)
{
    printf("Usage: tender [-C DIR] %s%sCOMMAND [OPTION...] [ARGUMENT...]\n\nCommands:\n",
           group ? group : "", group ? " " : "");
    for (const struct command **command = commands; *command; command++) {
        if (!group || in_group(*command, group))
            printf("  %-18s %s\n", (*command)->name, (*command)->summary);
    }
    print_options(&(struct command){0});
    puts("\nExamples:");
    if (!group)
        print_indented(first_steps);
    for (const struct command **command = commands; group && *command; command++) {
        if (in_group(*command, group))
            print_indented((*command)->examples);
    }
    puts("\n`tender help COMMAND` describes one command. `tender --version` prints the version.");
}

void command_print_help(const struct command *command)
{
    printf("Usage: tender %s [OPTION...] %s\n\n%s\n", command->name,
           command->arguments ? command->arguments : "", command->summary);
    if (command->details)
        printf("\n%s\n", command->details);
    print_options(command);
    puts("\nExamples:");
    print_indented(command->examples);
    if (!command_is_group(command->name))
        return;
    puts("\nSee also:");
    for (const struct command **other = commands; *other; other++) {
        if (in_group(*other, command->name))
            printf("  %-18s %s\n", (*other)->name, (*other)->summary);
    }
}
