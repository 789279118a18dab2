/* The registered commands: finding one by its words, and their help. */
#pragma once

#include "tools/cli.h"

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
