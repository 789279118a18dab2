/* Starts MariaDB and nginx as the service user. They never hold root, so no link or file in the
 * folders that they write can mislead it. Tender's own services give up root themselves. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/service_user.h"

/* For a child between fork and exec. Keeps the right to listen on a port below 1024 if asked. */
bool confine_child(struct service_user user, bool low_ports);

/* MariaDB resolves the paths of its temporary tables from /, and the user may be barred from the
 * folders above the project. So they get a folder outside it, whose name this returns. */
const char *confine_make_scratch(struct arena *arena, const char *dir, struct service_user user,
                                 GError **error);

/* Removes that folder if it is empty, as MariaDB leaves it. */
void confine_remove_scratch(const char *dir);
