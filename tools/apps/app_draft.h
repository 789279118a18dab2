/* An app as `tender app add` or `tender app set` would leave it, from their options. */
#pragma once

#include "db/catalog.h"
#include "model/job.h"
#include "tools/files/download_set.h"

#define APP_MAX_QUORUM 50
#define APP_MAX_RESULTS (JOB_MAX_COPIES / 2) /* the other copies are for retries */
#define APP_MAX_TITLE_BYTES 200
#define APP_MAX_DEADLINE_SECONDS (3650.0 * DAY)

struct app_draft {
    struct app app;
    struct app_templates templates; /* to store; the bytes are NULL for one that was not given */
};

extern const GOptionEntry app_options[];

/* The app of this name with every default. */
struct app app_draft_defaults(const char *name);

/* Changes draft->app by the templates that the options name, and then by the other options.
 * Constant files go into downloads. */
bool app_draft_apply(struct cli *cli, struct app_draft *draft, struct download_set *downloads,
                     GError **error);

/* As the options spell them. */
const char *app_validator_name(const struct app *app);
const char *app_homogeneity_name(const struct app *app);
