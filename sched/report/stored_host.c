#include "report/stored_host.h"

#include "db/visit.h"
#include "proto/request.h"

bool stored_host_request(struct db *db, struct arena *arena, int64_t host_id,
                         struct request **request_r, GError **error)
{
    struct host_profile profile;

    *request_r = NULL;
    if (!db_host_read_profile(db, host_id, arena, &profile, error))
        return false;
    if (!profile.request.bytes)
        return true;
    struct request *request = request_parse(arena, profile.request, error);

    if (!request)
        return false;
    request->authenticator = profile.authenticator;
    request->host_id = host_id;
    request->lists_held_tasks = false;
    *request_r = request;
    return true;
}

/* A stored description is not renewed when the client's copies of versions change, and its old
 * avg_ncpus would pass for an app_config.xml. The host's records know better. */
void stored_host_recall_versions(const struct visit *visit, struct request *request)
{
    if (host_is_anonymous(&request->host))
        return;
    request->versions.count = 0;
    LIST_EACH (record, visit->versions) {
        const struct version *version = catalog_version(visit->catalog, (*record)->version_id);

        if (version)
            *LIST_ADD(visit->arena, request->versions) =
                (struct client_version){.app_name = version->app->name,
                                        .platform = version->platform,
                                        .plan_class = version->class_name,
                                        .number = version->number,
                                        .gpu_type = "",
                                        .gpus = (*record)->budget.client.echoed_gpus};
    }
}
