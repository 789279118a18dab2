/* Charts of the history. */
#pragma once

#include "db/history.h"
#include "web/web.h"

/* Jobs done and failed in an hour, with a table of them. Needs two samples. */
void timeline_throughput(struct web *web, History history, const struct history_range *range);

/* That, and the queue, running jobs and the life cycle's backlog. */
void timeline_all(struct web *web, History history, const struct history_range *range);
