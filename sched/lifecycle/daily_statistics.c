/* Publishes the statistics once a day, or withdraws them. */
#include "account/statistics.h"
#include "lifecycle/duties.h"

bool daily_statistics(struct round *round, GError **error)
{
    return statistics_keep_up(round->db, round->catalog, error);
}
