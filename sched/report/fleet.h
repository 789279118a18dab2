/* What GPU versions need from the CPU, by version and by host. */
#pragma once

#include "db/budget.h"
#include "report/cell.h"

#define FLEET_SAMPLED_HOSTS 1000 /* of each version, the newest */

bool version_has_budget(const struct version *version);

/* An object that names the version and has the admin's pin and bounds, or else the class's pin. */
json_t *budget_version_json(struct arena *arena, const struct version *version);

/* {"mode", "versions", "hosts", "notes", "more_hosts"}, with no version yet. */
json_t *fleet_report_new(const struct settings *settings);

/* Adds a row for the version, with medians over its hosts, and rows for the first few of those.
 * Returns the version's row, which the report owns. */
json_t *fleet_report_add(json_t *report, struct arena *arena, const struct version *version,
                         HostBudgets hosts, size_t listed);

struct fleet_columns {
    struct column versions[11], hosts[12];
};
struct fleet_columns fleet_columns(const json_t *report);
