/* `hosts/ID`: whether a host's GPU is starved, and why it got no work. For its owner and admins. */
#include "db/host_view.h"
#include "db/visit.h"
#include "policy/choice.h"
#include "policy/credit.h"
#include "policy/plan_class.h"
#include "proto/project_prefs.h"
#include "report/fleet.h"
#include "report/stored_host.h"
#include "web/dash.h"
#include "web/host_gpu.h"

#include <math.h>

/* The host's GPU that a version runs on, or NULL. */
static const struct gpu *gpu_for(const struct host *host, const struct version *version)
{
    LIST_EACH (gpu, host->gpus)
        if (version_has_budget(version) && plan_class_uses(version->plan_class, gpu))
            return gpu;
    return NULL;
}

/* Whether the host has moved on to a later version, and holds no task of this one. */
static bool is_left_behind(const struct visit *visit, const struct version *version)
{
    LIST_EACH (task, visit->tasks)
        if (task->version_id == version->id)
            return false;
    LIST_EACH (record, visit->versions) {
        const struct version *other = catalog_version(visit->catalog, (*record)->version_id);

        if (other && versions_share_line(other, version) && other->number > version->number &&
            !other->deprecated)
            return true;
    }
    return false;
}

static double usual_fpops(const struct host_view *view, const struct version *version)
{
    LIST_EACH (work, view->recent)
        if (work->version_id == version->id)
            return work->fpops;
    return 0;
}

static void write_gpus(struct web *web, const struct visit *visit, const struct host_view *view)
{
    const struct host *host = &visit->request->host;
    int written = 0;

    markup(web, "<h2>Is my GPU starved of CPU time?</h2>\n");
    if (host_is_anonymous(host)) {
        markup(web,
               "<p>This computer runs its own apps, so its app_info.xml says how many CPUs each "
               "GPU task books. The project does not measure them.</p>\n");
        return;
    }
    for (size_t i = visit->versions.count; i-- > 0;) {
        const struct host_version *record = visit->versions.items[i];
        const struct version *version = catalog_version(visit->catalog, record->version_id);
        const struct gpu *gpu = version ? gpu_for(host, version) : NULL;

        if (!gpu || record->budget.client.sent_ncpus <= 0 || is_left_behind(visit, version))
            continue;
        host_gpu_write(web, visit, version, gpu, usual_fpops(view, version));
        written++;
    }
    if (!written)
        markup(web,
               "<p>This computer has had no GPU task yet, so there is nothing to measure.</p>\n");
}

/* One resource's dealings with the scheduler. */
struct supply {
    int held;
    int64_t sent_time; /* of its latest task, as far as is known; or 0 */
    const struct host_refusal *refusal;
};

static struct supply supply_of(const struct visit *visit, const struct host_view *view,
                               const struct gpu *gpu)
{
    const char *type = gpu ? gpu->type : "";
    struct supply supply = {0};

    LIST_EACH (task, visit->tasks) {
        if (!g_str_equal(task->gpu_type, type))
            continue;
        supply.held += !(task->flags & TASK_OVERDUE);
        supply.sent_time = MAX(supply.sent_time, task->sent_time);
    }
    LIST_EACH (work, view->recent) {
        const struct version *version = catalog_version(visit->catalog, work->version_id);

        if (version && version->plan_class && plan_class_uses(version->plan_class, gpu))
            supply.sent_time = MAX(supply.sent_time, work->sent_time);
    }
    LIST_EACH (refusal, view->refusals)
        if (g_str_equal(refusal->gpu_type, type))
            supply.refusal = refusal;
    return supply;
}

/* Why the client does not even ask, so that no refusal is on record or the last is out of date.
 * NULL if nothing here keeps it from asking. */
static const char *standing_bar(const struct visit *visit, const struct gpu *gpu)
{
    if (visit->account.banned)
        return "The project's admins have banned this account.";
    if (choice_turned_off(visit, gpu))
        return "Your project preferences turn it off, so BOINC does not ask for such tasks.";
    if (!host_is_anonymous(&visit->request->host) && !choice_exists(visit->catalog, gpu))
        return "This project has no app for it, so BOINC does not ask for such tasks.";
    return NULL;
}

static void write_supply(struct web *web, const struct visit *visit, const struct host_view *view,
                         const struct gpu *gpu)
{
    struct supply supply = supply_of(visit, view, gpu);
    const struct host_refusal *refusal = supply.refusal;
    const char *bar = standing_bar(visit, gpu);

    markup(web,
           "<section class=\"card supply\">\n<h3>%s <small>%d task%s in progress</small></h3>\n",
           resource_name(web->arena, gpu), supply.held, supply.held == 1 ? "" : "s");
    if (bar)
        markup(web, "<p class=\"note warn\">%s</p>\n", bar);
    else if (refusal && supply.sent_time > refusal->time)
        markup(web,
               "<p class=\"note good\">It has been sent tasks since it last went without, the "
               "latest <time>%s</time>.</p>\n<p class=\"quiet\">The reason %s was: <q>%s</q></p>\n",
               phrase_ago(web, supply.sent_time).text, phrase_ago(web, refusal->time).text,
               refusal->reason);
    else if (refusal)
        markup(web,
               "<p class=\"note warn\">%s</p>\n<p class=\"quiet\">That was the answer %s, when it "
               "last asked and got nothing.</p>\n",
               refusal->reason, phrase_ago(web, refusal->time).text);
    else if (supply.sent_time)
        markup(web,
               "<p class=\"note good\">No refusal is on record. Its latest task was sent "
               "<time>%s</time>.</p>\n",
               phrase_ago(web, supply.sent_time).text);
    else
        markup(web, "<p class=\"note\">No request for it is on record. BOINC asks only when its "
                    "queue runs low, and not while “No new tasks” is set, its "
                    "computing is suspended, or cc_config.xml rules the resource out.</p>\n");
    markup(web, "</section>\n");
}

static void write_supplies(struct web *web, const struct visit *visit, const struct host_view *view)
{
    const struct host *host = &visit->request->host;

    markup(web, "<h2>Why did I get no work?</h2>\n<div class=\"cards\">\n");
    LIST_EACH (gpu, host->gpus)
        write_supply(web, visit, view, gpu);
    write_supply(web, visit, view, NULL);
    markup(web, "</div>\n");
    if (!host->gpus.count)
        markup(web,
               "<p class=\"quiet\">BOINC reports no usable GPU on this computer. If it has one, "
               "check its driver, and the first lines of BOINC's event log.</p>\n");
}

static void write_facts(struct web *web, const struct visit *visit)
{
    const struct host *host = &visit->request->host;
    struct credit credit = visit->host.credit;

    markup(web, "<h2>As it describes itself</h2>\n<section class=\"card\"><dl class=\"facts\">\n");
    html_fact(web, "Processor", "%s", host->cpu_model);
    html_fact(web, "CPUs", "%d, of which BOINC may use %d", host->cpus, host_usable_cpus(host));
    LIST_EACH (gpu, host->gpus)
        html_fact(web, resource_name(web->arena, gpu), "%d × %s", gpu->count, gpu->model);
    if (host->memory_bytes > 0)
        html_fact(web, "Memory", "%s, of which BOINC may use %s",
                  text_bytes(host->memory_bytes).text, text_bytes(host_usable_memory(host)).text);
    if (isfinite(host_usable_disk(host)))
        html_fact(web, "Disk", "BOINC may use %s more", text_bytes(host_usable_disk(host)).text);
    html_fact(web, "System", "%s %s", host->os_name, host->os_version);
    html_fact(web, "BOINC", "%d.%d.%d", host->client_version / 10000,
              host->client_version / 100 % 100, host->client_version % 100);
    html_fact(web, "First contact", "%s", phrase_time(visit->host.create_time).text);
    html_fact(web, "Credit", "%s, and lately %s a day", phrase_count(credit.total).text,
              phrase_count(credit_average_at(credit, web->now)).text);
    markup(web, "</dl></section>\n");
}

static void write_page(struct web *web, const struct visit *visit, const struct host_view *view)
{
    const struct host *host = &visit->request->host;

    dash_begin(web, *host->domain_name ? host->domain_name : "Computer without a name");
    markup(
        web,
        "<p class=\"quiet\">Computer %ld · last contact %s · <a href=\"tasks?host=%ld\">its tasks"
        "</a></p>\n",
        web->id, phrase_ago(web, visit->host.contact_time).text, web->id);
    if (host->gpus.count)
        write_gpus(web, visit, view);
    write_supplies(web, visit, view);
    write_facts(web, visit);
}

static bool show_host(struct web *web, GError **error)
{
    int64_t owner_id;
    struct request *request = NULL;
    struct host_view view;

    db_begin_snapshot(web->db);
    if (!db_host_owner(web->db, web->id, &owner_id, error))
        return false;
    if ((owner_id == web->visitor.id || web->visitor.admin) &&
        !stored_host_request(web->db, web->arena, web->id, &request, error))
        return false;
    if (!request)
        return page_not_found(web);
    struct visit visit = {.arena = web->arena,
                          .request = request,
                          .catalog = web->catalog,
                          .now = web->now,
                          .host.id = web->id};

    if (!db_visits_load(web->db, &(Visits){&(struct visit *){&visit}, 1}, false, error))
        return false;
    if (!visit.account.id)
        return page_not_found(web);
    if (!project_prefs_parse(web->arena, visit.account.prefs_xml, visit_venue(&visit),
                             &visit.account.prefs, error) ||
        !db_host_view(web->db, web->arena, web->id, &view, error))
        return false;
    stored_host_recall_versions(&visit, request);
    write_page(web, &visit, &view);
    return true;
}

ROUTE(host, .path = "hosts/#", .get = show_host);
