/* New app versions on their way in: checked, signed, and then stored all together or not at all. */
#pragma once

#include "tools/apps/version_select.h"
#include "tools/files/download_set.h"

/* Under download/. */
#define VERSION_FOLDER "apps"

/* Start from {.cli = cli, .downloads.cli = cli}. */
typedef struct version_drafts {
    struct cli *cli;
    bool allow_new_platform;
    struct download_set downloads;
    LIST(struct version) versions;
    const struct plan_classes *classes;
    GHashTable *md5_by_name; /* of every version's files, old and new */
} VersionDrafts;

static inline void version_drafts_clear(struct version_drafts *drafts)
{
    download_set_clear(&drafts->downloads);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VersionDrafts, version_drafts_clear)

/* A version with no files yet. Its platform and class are checked when it is added. */
bool version_draft_begin(const struct cli *cli, const char *app, const char *number,
                         const char *platform, struct version *version_r, GError **error);

/* The stored version with this one's app, number, platform and class, or NULL. */
const struct version *version_draft_twin(const struct cli *cli, const struct version *version);

/* Whether a client could use its files' open names, file prefix and API version. */
bool version_draft_check_files(const struct version *version, GError **error);

/* Each of the version's files comes with its source in `path`, its open name and its flags, and a
 * gzipped_bytes above 0 if it is to be compressed. One whose name is NULL is named by its contents.
 * SOURCE.sig is its signature if it exists; otherwise the project's private key signs it. */
bool version_drafts_add(struct version_drafts *drafts, struct version *version, GError **error);

/* Publishes the files, stores the versions and prints them. */
bool version_drafts_store(struct version_drafts *drafts, GError **error);
