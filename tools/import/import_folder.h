/* An upstream project's folder: its config.xml, and where its files lie. It is only read. */
#pragma once

#include "proto/xml_file.h"
#include "tools/import/import_report.h"

struct old_folder {
    const char *dir;
    const struct element *root, *config; /* <boinc>, and <config> in it */
    const char *key_dir, *download_dir, *upload_dir;
    const char *download_url; /* ends in a slash */
    int64_t fanout;
};

bool old_folder_open(struct arena *arena, const char *dir, struct old_folder *folder_r,
                     GError **error);

const char *old_folder_path(struct arena *arena, const struct old_folder *folder, const char *name);
bool old_folder_has(const struct old_folder *folder, const char *name);

/* The path of a job's file under download/ or upload/. The name must be a physical name. */
const char *old_folder_fan_out(struct arena *arena, const struct old_folder *folder,
                               const char *name);

/* The words of each command among the <daemons> or <tasks> that is not disabled. */
typedef LIST(char **) OldCommands;
OldCommands old_folder_commands(struct arena *arena, const struct old_folder *folder,
                                const char *group);

/* Whether the program that the words run has this file name. */
bool old_command_is(char **words, const char *program);
