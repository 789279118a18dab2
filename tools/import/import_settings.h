/* Tender's settings, from an upstream project's config.xml. */
#pragma once

#include "tools/import/import_folder.h"

/* Those of the new project. The report lists the options that have no counterpart. */
bool import_settings(struct arena *arena, const struct old_folder *folder, json_t *report,
                     struct settings *settings_r, GError **error);

/* Those that reach the old database. overrides are "KEY=VALUE" for keys of [database], and may be
 * NULL. */
bool import_settings_of_source(struct arena *arena, const struct old_folder *folder,
                               char **overrides, struct settings *settings_r, GError **error);

/* Reports the URLs at which clients would not reach the new project until the admin acts. */
void import_note_urls(struct arena *arena, const struct settings *settings, json_t *report);
