/* The product's own style sheets and scripts, and Chart.js, served from memory under assets/. */
#pragma once

#include "base/error.h"

/* Call it before giving up root: the service user may be barred from where Tender is installed. */
bool assets_load(GError **error);

/* The asset's path, with a query that changes when its content does; NULL if there is none. */
const char *assets_path(const char *name);
