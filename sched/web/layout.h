/* What goes around every page. */
#pragma once

#include "web/web.h"

/* Makes a whole document of web->body. It asks nothing of the database. */
void layout_wrap(struct web *web);
