/* What the steps of `tender import-boinc` share. Each step writes in the one open transaction of
 * cli->db, and puts what it cannot convert in the report. It fails only if it cannot go on. */
#pragma once

#include "db/old_project.h"
#include "tools/import/import_folder.h"

struct import {
    struct cli *cli; /* of the new project; its catalog gains the apps and versions */
    struct old_folder folder;
    struct old_db *old;
    json_t *report;
    bool dry_run; /* files are looked for, but not copied */
    int64_t now;
    OldApps old_apps;
    GHashTable *apps, *versions; /* from upstream's ids to the catalog's structs */
};

static inline const struct app *import_app(const struct import *import, int64_t old_id)
{
    return g_hash_table_lookup(import->apps, GSIZE_TO_POINTER(old_id));
}

static inline const struct version *import_version(const struct import *import, int64_t old_id)
{
    return g_hash_table_lookup(import->versions, GSIZE_TO_POINTER(old_id));
}

/* In this order. */
bool import_apps(struct import *import, GError **error);
bool import_versions(struct import *import, GError **error);
bool import_accounts(struct import *import, GError **error);
bool import_hosts(struct import *import, GError **error);
bool import_jobs(struct import *import, GError **error);
