/* The registered commands: finding one by its words, and their help. */
#pragma once

#include "tools/cli/cli.h"

/* In order of name. The list ends in NULL. */
const struct command *const *command_all(void);

/* Those of its own options that help shows. */
#define COMMAND_EACH_OPTION(option, command)                                                       \
    for (const GOptionEntry *option = (command)->options; option && option->long_name; option++)   \
        if (!(option->flags & G_OPTION_FLAG_HIDDEN))

/* Such as "--url URL". */
const char *command_option_name(struct arena *arena, const GOptionEntry *option);

/* The command that these words name, by both if there is one and else by the first, or NULL.
 * second may be NULL. */
const struct command *command_find(const char *first, const char *second);

/* Whether some commands begin with this word, as "app add" does with "app". */
bool command_is_group(const char *word);

/* Sets an error that suggests what was meant. */
void command_fail_unknown(const char *first, const char *second, GError **error);

/* Lists the commands of a group, or with NULL all of them. */
void command_print_list(const char *group);

void command_print_help(const struct command *command);
