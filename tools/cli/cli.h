/* What the subcommands of `tender` share. */
#pragma once

#include "db/db.h"
#include "model/catalog.h"

#include <jansson.h>

struct cli {
    const char *dir; /* the project's folder, absolute */
    bool json;
    char **args; /* after the command's name, without options; ends in NULL */
    int arg_count;
    struct arena *arena; /* lasts as long as the command */
    struct db *db;       /* these two are set for a command with needs_db */
    struct catalog *catalog;
};

struct command {
    const char *name;            /* one word or two, such as "app add" */
    const char *arguments;       /* as help shows them: "NAME [FILE...]" */
    int min_args, max_args;      /* -1 for any number */
    const char *summary;         /* one line */
    const char *details;         /* may be NULL */
    const char *examples;        /* one to a line, each beginning "tender" */
    const GOptionEntry *options; /* may be NULL; -C, --json and --help are there for all */
    bool needs_db;
    /* On failure `tender` prints the message and exits with 1. */
    bool (*run)(struct cli *cli, GError **error);
};

/* Declares a command: COMMAND(app_add, .name = "app add", ...); */
#define COMMAND(id, ...)                                                                           \
    static const struct command id##_command = {__VA_ARGS__};                                      \
    __attribute__((constructor)) static void id##_register(void)                                   \
    {                                                                                              \
        cli_register(&id##_command);                                                               \
    }                                                                                              \
    extern int id##_declared

void cli_register(const struct command *command);

/* A path in the project's folder, in cli->arena. */
const char *cli_path(const struct cli *cli, const char *name);

/* Makes a folder there, and those above it, unless they exist. */
bool cli_make_folder(const struct cli *cli, const char *name, int mode, GError **error);

/* The app of this name, or NULL with an error that lists those there are. */
const struct app *cli_app(const struct cli *cli, const char *name, GError **error);

/* After a commit that moved a generation or made an event: wakes the services, and returns once
 * the scheduler sees the change. Does nothing if the project is down. */
void cli_announce(const struct cli *cli);
