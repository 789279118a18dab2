/* The processes of this node. */
#pragma once

#include "model/settings.h"

#include <jansson.h>

/* Whether each part runs, by its name. Sets *up_r if all do. */
json_t *parts_json(const char *dir, const struct settings *settings, bool *up_r);
