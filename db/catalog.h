/* Reading the catalog's tables. */
#pragma once

#include "db/db.h"
#include "model/catalog.h"

/* What the tables hold as text, for the caller to parse. In the catalog's arena. */
struct app_templates {
    struct span input, output;
};

struct catalog_texts {
    struct span plan_classes;
    LIST(struct app_templates) templates; /* in the order of catalog->apps */
};

/* Fills the generation, apps, versions and submitters from one snapshot. */
bool db_catalog_read(struct db *db, struct catalog *catalog, struct catalog_texts *texts_r,
                     GError **error);
