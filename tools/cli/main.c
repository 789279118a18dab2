/* `tender`: reads the command line and runs one command.
 * Exits with 0 on success, 1 on failure, and 2 if the command line is wrong. */
#include "base/release.h"
#include "tools/cli/commands.h"
#include "tools/cli/session.h"

#include <locale.h>
#include <stdio.h>

#define EXIT_USAGE 2

/* The words that may name a command, which options common to all may come before and between. */
struct words {
    char *first, *second;
    bool help, version;
};

static struct words find_words(char **argv)
{
    struct words words = {0};
    bool past_name = false;

    for (char **arg = argv + 1; *arg && !g_str_equal(*arg, "--"); arg++) {
        if (g_str_equal(*arg, "--help") || g_str_equal(*arg, "-h") ||
            (!words.first && g_str_equal(*arg, "help")))
            words.help = true;
        else if (!words.first && g_str_equal(*arg, "--version"))
            words.version = true;
        else if ((g_str_equal(*arg, "-C") || g_str_equal(*arg, "--dir")) && arg[1])
            arg++;
        else if (**arg == '-')
            past_name |= words.first && !g_str_equal(*arg, "--json");
        else if (!past_name && !words.second)
            *(words.first ? &words.second : &words.first) = *arg;
    }
    return words;
}

static int report(const GError *error, int status)
{
    g_autofree char *message = text_printable(span_of(error->message), true);

    fflush(stdout);
    fprintf(stderr, "tender: %s\n", message);
    return status;
}

/* Leaves the arguments in cli->args. GOption leaves "--" there, and options that it does not know,
 * among which are negative numbers. */
static bool keep_arguments(struct cli *cli, const struct command *command, char **rest,
                           GError **error)
{
    bool seen_dashes = false;
    int name_words = strchr(command->name, ' ') ? 2 : 1;

    cli->args = arena_make(cli->arena, char *, g_strv_length(rest) + 1);
    for (; *rest; rest++) {
        if (!seen_dashes && g_str_equal(*rest, "--"))
            seen_dashes = true;
        else if (!seen_dashes && **rest == '-' && (*rest)[1] && !g_ascii_isdigit((*rest)[1]))
            return fail(error, ERROR_INPUT, "Unknown option %s", *rest);
        else if (name_words-- <= 0)
            cli->args[cli->arg_count++] = *rest;
    }
    return true;
}

static bool parse_arguments(struct cli *cli, const struct command *command, int argc, char **argv,
                            GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_autofree char *dir = NULL;
    gboolean json = FALSE;
    const GOptionEntry common[] = {
        {"dir", 'C', 0, G_OPTION_ARG_FILENAME, &dir, NULL, NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, NULL, NULL},
        {0},
    };

    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_set_ignore_unknown_options(context, TRUE);
    g_option_context_add_main_entries(context, common, NULL);
    if (command->options)
        g_option_context_add_main_entries(context, command->options, NULL);
    if (!g_option_context_parse(context, &argc, &argv, error))
        return false;
    cli->json = json;
    cli->dir = arena_own(cli->arena, g_canonicalize_filename(dir ? dir : ".", NULL), g_free);
    if (!keep_arguments(cli, command, argv + 1, error))
        return false;
    if (cli->arg_count < command->min_args)
        return fail(error, ERROR_INPUT, "`%s` needs %s", command->name, command->arguments);
    if (command->max_args >= 0 && cli->arg_count > command->max_args)
        return fail(error, ERROR_INPUT, "`%s` has no use for '%s'", command->name,
                    cli->args[command->max_args]);
    return true;
}

static int run(const struct command *command, int argc, char **argv)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    struct cli cli = {.arena = arena};

    if (!parse_arguments(&cli, command, argc, argv, &error)) {
        report(error, EXIT_USAGE);
        fprintf(stderr, "`tender %s --help` shows examples.\n", command->name);
        return EXIT_USAGE;
    }
    bool done = (!command->needs_db || session_open(&cli, &error)) && command->run(&cli, &error);

    if (done && (fflush(stdout) != 0 || ferror(stdout)))
        done = fail_errno(&error, "cannot write the output");
    session_close(&cli);
    return done ? EXIT_SUCCESS : error ? report(error, EXIT_FAILURE) : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    struct words words = find_words(argv);
    const struct command *command = words.first ? command_find(words.first, words.second) : NULL;
    g_autoptr(GError) error = NULL;

    /* GOption converts values from the locale's character set. */
    setlocale(LC_CTYPE, "C.UTF-8");
    if (words.version) {
        puts("tender " TENDER_VERSION);
        return EXIT_SUCCESS;
    }
    if (command && !words.help)
        return run(command, argc, argv);
    if (command) {
        command_print_help(command);
    } else if (!words.first || (!words.second && command_is_group(words.first))) {
        command_print_list(words.first);
    } else {
        command_fail_unknown(words.first, words.second, &error);
        return report(error, EXIT_USAGE);
    }
    return words.help ? EXIT_SUCCESS : EXIT_USAGE;
}
