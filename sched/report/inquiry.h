/* What a report is made from. The files of this folder work out what both `tender` and the pages
 * show, and change nothing. */
#pragma once

#include "db/batch_view.h"
#include "model/catalog.h"

struct inquiry {
    struct db *db;
    struct arena *arena; /* for what is returned, other than JSON */
    const struct catalog *catalog;
    const char *dir;           /* the project's folder */
    census_progress *progress; /* may be NULL */
};
