/* The routes that ROUTE has declared. */
#pragma once

#include "web/web.h"

/* Sets web->route, and web->id or web->rest, from web->path. */
void route_match(struct web *web);

/* Of const struct route *, in menu order. */
const GPtrArray *route_all(void);

bool route_admits(const struct route *route, const struct visitor *visitor);
