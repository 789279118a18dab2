/* Upstream keeps templates with each workunit, and Tender with the app. These choose an app's, and
 * say whether a workunit fits them. */
#pragma once

#include "proto/old_text.h"
#include "tools/apps/app_draft.h"
#include "tools/import/import.h"

/* The workunit whose files are like those of most others, or NULL if none can be read. */
const struct old_workunit *import_typical_workunit(struct arena *arena, OldWorkunits samples);

/* Sets both templates of the draft, from templates/ or else from `typical`, which may be NULL. */
bool import_templates(struct import *import, const struct old_workunit *typical,
                      struct app_draft *draft, GError **error);

/* Whether the app's template gives a client the same files and command line. */
bool import_inputs_fit(const struct input_template *input, const struct old_document *workunit);

/* Whether the template at this path in the old folder has the app's outputs. */
bool import_outputs_fit(const struct import *import, const struct app *app, const char *path);
