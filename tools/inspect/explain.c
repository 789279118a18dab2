/* `tender explain`: what the scheduler would answer a host just now, and why. */
#include "base/bell.h"
#include "base/layout.h"
#include "policy/budget.h"
#include "policy/budget_report.h"
#include "policy/plan_class.h"
#include "proto/request.h"
#include "report/stored_host.h"
#include "rpc/desk.h"
#include "tools/cli/output.h"

static struct request *read_saved_request(struct cli *cli, const char *path, GError **error)
{
    char *bytes;
    size_t length;

    if (!g_file_get_contents(path, &bytes, &length, error)) {
        g_prefix_error(error, "give a host's number or a saved request file: ");
        return NULL;
    }
    struct request *request = request_parse(
        cli->arena, (struct span){arena_own(cli->arena, bytes, g_free), length}, error);
    if (!request)
        g_prefix_error(error, "%s: ", path);
    return request;
}

/* The host as it last described itself, with its tasks on record, asking for one more for each
 * resource. */
static struct request *make_request(struct cli *cli, int64_t host_id, GError **error)
{
    struct request *request;

    if (!stored_host_request(cli->db, cli->arena, host_id, &request, error))
        return NULL;
    if (!request) {
        fail(error, ERROR_INPUT, "there is no host %ld; `tender hosts` lists them", host_id);
        return NULL;
    }
    request->host.cpu_shortfall.seconds = 1;
    LIST_EACH (gpu, request->host.gpus)
        gpu->shortfall.seconds = 1;
    return request;
}

static const char *refused_text(struct arena *arena, const struct candidate *candidate)
{
    return arena_printf(arena, "refused: %s", refusal_text(arena, &candidate->refusal));
}

static const char *verdict_of(struct arena *arena, const struct choice *choice,
                              const struct candidate *candidate)
{
    const char *merit = candidate->on_trial   ? "it is on trial, so that its speed here gets known"
                        : choice->usable == 1 ? "it is the only version that fits"
                        : candidate != choice->candidates.items
                            ? "the faster ones could not take a job"
                        : candidate->speed.measured ? "it is the fastest measured on this host"
                                                    : "it is projected to be the fastest";

    if (candidate->refusal.stage != STAGE_NONE)
        return refused_text(arena, candidate);
    if (candidate->superseded)
        return candidate->sent > 0 ? "chosen: a job was started with it"
                                   : "passed over: a newer version takes its place";
    if (candidate->sent > 0)
        return arena_printf(arena, "chosen: %s", merit);
    if (candidate != choice->candidates.items)
        return candidate->streak < 0 ? "passed over: its last tasks here failed"
               : candidate->speed.measured || !choice->candidates.items->speed.measured
                   ? "passed over: another version is faster"
                   : "passed over: its speed here is not measured yet";
    return arena_printf(arena, "first in line, but given no job: %s", merit);
}

static json_t *describe_budget(struct visit *visit, struct candidate *candidate)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (!candidate->offer.usage.gpu || candidate->offer.version->id < 0)
        return json_null();
    if (!candidate->offered)
        budget_offer(visit, &candidate->offer);
    budget_explain(visit, &candidate->offer, text);
    return cell_from_text(g_strchomp(text->str));
}

static json_t *describe_verdict(struct arena *arena, const struct candidate *candidate,
                                const char *verdict)
{
    return json_pack("{s:o, s:b, s:i, s:o}", "version",
                     cell_from_text(version_label(arena, candidate->offer.version)), "usable",
                     candidate->refusal.stage == STAGE_NONE, "tasks", candidate->sent, "verdict",
                     cell_from_text(verdict));
}

static json_t *describe_candidate(struct visit *visit, const struct choice *choice,
                                  struct candidate *candidate)
{
    json_t *object =
        describe_verdict(visit->arena, candidate, verdict_of(visit->arena, choice, candidate));

    if (!candidate_fits(candidate))
        return object;
    json_object_set_new(object, "budget", describe_budget(visit, candidate));
    json_object_update_new(
        object,
        json_pack("{s:f, s:b, s:i, s:f, s:f}", "flops", candidate->speed.flops, "measured",
                  candidate->speed.measured, "samples", candidate->speed.samples, "avg_ncpus",
                  candidate->offer.usage.avg_ncpus, "gpus", candidate->offer.usage.gpus));
    return object;
}

static json_t *describe_demand(struct visit *visit, struct demand *demand)
{
    json_t *versions = json_array();

    LIST_EACH (app, visit->catalog->apps) {
        struct choice *choice = demand_choice(demand, visit, app);

        LIST_EACH (candidate, choice->candidates)
            json_array_append_new(versions, describe_candidate(visit, choice, candidate));
    }
    return json_pack(
        "{s:o, s:o, s:i, s:b, s:i, s:o}", "resource",
        cell_from_text(resource_name(visit->arena, demand->gpu)), "model",
        cell_from_text(demand->gpu ? demand->gpu->model : visit->request->host.cpu_model),
        "instances", demand->backlog.instances, "asked", demand->asked, "tasks", demand->sent,
        "versions", versions);
}

static json_t *describe_other_gpus(struct visit *visit)
{
    VersionList lacking = choice_lacking_gpu(visit);
    json_t *versions = json_array();

    LIST_EACH (version, lacking) {
        struct candidate refused = {.offer.version = *version,
                                    .refusal = plan_class_no_such_gpu((*version)->plan_class)};

        json_array_append_new(versions, describe_verdict(visit->arena, &refused,
                                                         refused_text(visit->arena, &refused)));
    }
    return versions;
}

static json_t *describe(struct dispatch *dispatch, size_t held)
{
    struct visit *visit = dispatch->visit;
    const struct host *host = &visit->request->host;
    json_t *resources = json_array(), *messages = json_array(), *tasks = json_array();

    LIST_EACH (message, visit->reply.messages)
        json_array_append_new(messages, cell_from_text(message->text));
    LIST_EACH (assignment, visit->reply.assignments)
        json_array_append_new(tasks, cell_from_text(assignment->task.name));
    for (size_t i = 0; i < dispatch->demand_count; i++)
        json_array_append_new(resources, describe_demand(visit, &dispatch->demands[i]));
    return json_pack(
        "{s:o, s:o, s:o, s:o, s:o?, s:o?, s:I, s:o, s:o, s:o, s:o}", "host",
        visit->host.id ? json_integer(visit->host.id) : json_null(), "name",
        cell_from_text(host->domain_name), "platform",
        cell_from_text(host->platforms.count ? host->platforms.items[0] : ""), "client",
        json_sprintf("%d.%d.%d", host->client_version / 10000, host->client_version / 100 % 100,
                     host->client_version % 100),
        "usable_memory", json_real(host_usable_memory(host)), "usable_disk",
        json_real(host_usable_disk(host)), "tasks_on_record", (json_int_t)held, "resources",
        resources, "other_gpus", describe_other_gpus(visit), "tasks", tasks, "messages", messages);
}

static void show_version(const json_t *version)
{
    output_text("  %s\n    %s", cell_string(version, "version"), cell_string(version, "verdict"));
    if (json_object_get(version, "flops"))
        output_text("    %.4g GFLOPS (%s), avg_ncpus %.3g", cell_number(version, "flops") / 1e9,
                    json_is_true(json_object_get(version, "measured")) ? "measured" : "projected",
                    cell_number(version, "avg_ncpus"));
    if (cell_string(version, "budget")) {
        g_auto(GStrv) lines = g_strsplit(cell_string(version, "budget"), "\n", -1);

        for (char **line = lines; *line; line++)
            output_text("    %s", *line);
    }
}

static void show(const json_t *explanation)
{
    static const struct column fields[] = {
        {"host", "Host", CELL_PLAIN},
        {"name", "Name", CELL_PLAIN},
        {"platform", "Platform", CELL_PLAIN},
        {"client", "Client", CELL_PLAIN},
        {"usable_memory", "Usable memory", CELL_BYTES},
        {"usable_disk", "Usable disk", CELL_BYTES},
        {"tasks_on_record", "Tasks on record", CELL_PLAIN},
        {0},
    };
    const json_t *resource, *item;
    size_t i, k;

    output_text_fields(explanation, fields);
    json_array_foreach (json_object_get(explanation, "resources"), i, resource) {
        output_text("\n%s (%.0f x %s): %s %.0f", cell_string(resource, "resource"),
                    cell_number(resource, "instances"), cell_string(resource, "model"),
                    json_is_true(json_object_get(resource, "asked"))
                        ? "tasks it would get:"
                        : "asks for no work; tasks sent again:",
                    cell_number(resource, "tasks"));
        json_array_foreach (json_object_get(resource, "versions"), k, item)
            show_version(item);
    }
    json_array_foreach (json_object_get(explanation, "other_gpus"), i, item) {
        if (i == 0)
            output_text("\nFor GPUs that this host does not report:");
        show_version(item);
    }
    json_array_foreach (json_object_get(explanation, "messages"), i, item)
        output_text("%s  %s", i ? "" : "\nThe volunteer would be told:\n", json_string_value(item));
}

static struct visit *admit(struct desk *desk, struct arena *arena, struct request *request,
                           GError **error)
{
    struct visit *visit = desk_new_visit(desk, arena, request);
    Visits visits = {&(struct visit *){visit}, 1};

    if (!desk_admit(desk, &visits, error))
        return NULL;
    if (visits.count == 0) {
        output_warning("the request's key matches no account, so the scheduler would turn it away; "
                       "this is what a new host like it would get");
        request->host_id = 0;
        visit = desk_new_visit(desk, arena, request);
    }
    visit->host.work_request_time = 0;
    return visit;
}

static bool run_explain(struct cli *cli, GError **error)
{
    g_autoptr(Desk) desk = desk_new(cli->db, cli->dir, true);
    gint64 host_id;
    bool by_number = g_ascii_string_to_signed(cli->args[0], 10, 0, G_MAXINT64, &host_id, NULL);
    struct request *request = by_number ? make_request(cli, host_id, error)
                                        : read_saved_request(cli, cli->args[0], error);

    if (!request || !desk_prepare(desk, error))
        return false;
    if (!bell_ring(cli_path(cli, PATH_FEEDER_BELL)))
        output_warning(
            "the feeder is not running, so the jobs on offer may be missing or out of date");
    db_begin_snapshot(cli->db);
    struct visit *visit = admit(desk, cli->arena, request, error);
    if (visit && by_number)
        stored_host_recall_versions(visit, request);
    size_t held = visit ? visit->tasks.count : 0;
    struct dispatch *dispatch = visit ? desk_decide(desk, visit, error) : NULL;

    if (dispatch)
        output_with(cli, describe(dispatch, held), show);
    db_rollback(cli->db);
    return dispatch != NULL;
}

COMMAND(
    explain, .name = "explain", .arguments = "HOST|REQUEST_FILE", .min_args = 1, .max_args = 1,
    .summary = "Show what a host would be sent just now, and why",
    .details = "Runs the scheduler's own decisions and changes nothing. It lists each version "
               "considered, why\n"
               "it is refused or chosen, and the evidence for a GPU version's CPU budget. A host's "
               "number\n"
               "stands for its last description, asking for one task for each resource. A client "
               "keeps its\n"
               "last request in its data folder, as sched_request_*.xml.",
    .examples =
        "tender -C proj explain 12\ntender -C proj explain sched_request_example.org.xml --json",
    .needs_db = true, .run = run_explain);
