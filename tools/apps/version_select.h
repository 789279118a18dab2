/* App versions as the command line names and shows them. */
#pragma once

#include "tools/cli/cli.h"

/* "1.05" and "1.5" are 105, and so is "105". */
bool version_parse_number(const char *text, int *number_r, GError **error);

/* Splits PLATFORM[__CLASS] into version's platform and class name. */
void version_split_platform(struct arena *arena, const char *text, struct version *version);

typedef LIST(const struct version *) Versions;

/* The app's versions with this number and this PLATFORM[__CLASS], in order of id. Either may be
 * NULL for any. It is an error if there are none. */
bool versions_select(const struct cli *cli, const struct app *app, const char *number,
                     const char *platform, Versions *versions_r, GError **error);

/* Whether it is among those of its app that may be sent. */
bool version_is_current(const struct version *version);

/* Replaces cli->catalog after a change, and tells the services. Pointers into the old one stay
 * good. */
bool versions_reload(struct cli *cli, GError **error);

/* Prints these versions as they are in cli->catalog. */
void versions_print(const struct cli *cli, Versions versions, const char *if_none);
