#include "lifecycle/penalty.h"

#include "db/host_version.h"
#include "policy/budget.h"

bool penalty_apply(const struct round *round, Deeds deeds, bool were_false, GError **error)
{
    HostStandings standings;
    size_t first = 0; /* of the deeds of the host in hand; both lists are in order of host */

    if (deeds.count == 0)
        return true;
    if (!db_standings_lock(round->db, round->arena, deeds, &standings, error))
        return false;
    db_host_versions_store(round->db);
    LIST_EACH (standing, standings) {
        struct host_version *record = &standing->record;

        while (deeds.items[first].host_id < standing->host_id)
            first++;
        for (size_t i = first; i < deeds.count && deeds.items[i].host_id == standing->host_id;
             i++) {
            if (deeds.items[i].version_id != record->version_id)
                continue;
            record->streak = MIN(0, record->streak) - 1;
            record->changed = true;
            if (were_false)
                budget_forget(&record->budget, deeds.items[i].task_id);
        }
        if (record->changed)
            db_host_version_item(round->db, standing->host_id, record);
    }
    return true;
}
