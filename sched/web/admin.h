/* What the admins' pages share. */
#pragma once

#include "web/dash.h"

/* What holds up jobs, as `tender status` gives it: of this batch, or with NULL of all. */
void admin_write_problems(struct web *web, const char *batch);
