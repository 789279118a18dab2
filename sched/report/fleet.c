#include "report/fleet.h"

#include "model/plan_class.h"
#include "policy/budget_fleet.h"
#include "policy/budget_report.h"

#include <math.h>

/* Of hosts that burn a core, the share from which on the version is said to yield. */
#define YIELDING_SHARE 0.1

bool version_has_budget(const struct version *version)
{
    return version->plan_class && plan_class_is_gpu(version->plan_class);
}

/* null for a figure that is 0 or NAN because it is not set or not known. */
static json_t *budget_figure(double value)
{
    return isnan(value) || value == 0 ? json_null() : json_real(round(value * 1000) / 1000);
}

static double pin_of(const struct version *version)
{
    return version->pinned_ncpus > 0 ? version->pinned_ncpus : version->plan_class->pinned_ncpus;
}

json_t *budget_version_json(struct arena *arena, const struct version *version)
{
    const char *pinned_by = version->pinned_ncpus > 0 ? "admin"
                            : pin_of(version) > 0     ? "class"
                                                      : NULL;

    return json_pack("{sI ss ss so ss? so so}", "version_id", (json_int_t)version->id, "app",
                     version->app->name, "label", version_label(arena, version), "pin",
                     budget_figure(pin_of(version)), "pinned_by", pinned_by, "min_ncpus",
                     budget_figure(version->min_ncpus), "max_ncpus",
                     budget_figure(version->max_ncpus));
}

/* The measured hosts of one version. */
struct tally {
    size_t hosts, gain_count;
    double *loads, *ncpus, *gains;
    int reserving, disagreeing, by_waiting[WAITING_YIELDS + 1];
};

static json_t *gain_json(double gain)
{
    return isnan(gain) ? json_null() : json_real(round(gain * 1000) / 1000);
}

static bool disagrees(const struct version *version, const struct budget *budget)
{
    return pin_of(version) > 0 && budget->sample_count &&
           budget_disagrees(pin_of(version), budget->ncpus);
}

static json_t *host_json(struct arena *arena, const struct version *version,
                         const struct host_budget *host)
{
    const struct budget *budget = &host->budget;
    struct budget_summary summary = budget_summarise(budget);

    return json_pack(
        "{sI sI ss so so si so so si ss? so so ss sb}", "host", (json_int_t)host->host_id,
        "version_id", (json_int_t)version->id, "label", version_label(arena, version), "gpu_model",
        cell_from_text(host->gpu_model), "os", cell_from_text(host->os_name), "samples",
        budget->sample_count, "load", budget_figure(budget->load), "avg_ncpus",
        budget_figure(budget->ncpus), "reserve", budget_reserve(budget), "waiting",
        budget_waiting_name(summary.waiting), "gain", gain_json(budget_known_gain(budget, summary)),
        "in_force", budget_figure(budget_in_force(budget)), "state", budget_state_name(budget),
        "pin_disagrees", disagrees(version, budget));
}

static struct tally tally_of(struct arena *arena, const struct version *version, HostBudgets hosts)
{
    struct tally tally = {.loads = arena_make(arena, double, hosts.count + 1),
                          .ncpus = arena_make(arena, double, hosts.count + 1),
                          .gains = arena_make(arena, double, hosts.count + 1)};

    LIST_EACH (host, hosts) {
        struct budget_summary summary = budget_summarise(&host->budget);
        double gain = budget_known_gain(&host->budget, summary);

        if (!host->budget.sample_count)
            continue;
        tally.loads[tally.hosts] = host->budget.load;
        tally.ncpus[tally.hosts++] = host->budget.ncpus;
        if (!isnan(gain))
            tally.gains[tally.gain_count++] = gain;
        tally.reserving += budget_reserve(&host->budget) > 0;
        tally.disagreeing += disagrees(version, &host->budget);
        tally.by_waiting[summary.waiting]++;
    }
    return tally;
}

/* Yielding shows only on hosts where a task ran without a free core, so a few settle it. */
static enum waiting usual_waiting(const struct tally *tally)
{
    int yielding = tally->by_waiting[WAITING_YIELDS],
        busy = yielding + tally->by_waiting[WAITING_SPINS];

    if (!tally->hosts)
        return WAITING_UNKNOWN;
    if (tally->by_waiting[WAITING_BLOCKS] > busy)
        return WAITING_BLOCKS;
    return yielding >= YIELDING_SHARE * busy ? WAITING_YIELDS : WAITING_SPINS;
}

static double middle(double *values, size_t count)
{
    return count ? budget_median(values, count, INFINITY) : NAN;
}

static void add_notes(json_t *notes, const char *label, const struct version *version,
                      const struct tally *tally, double ncpus)
{
    enum waiting waiting = usual_waiting(tally);

    if (tally->disagreeing)
        json_array_append_new(
            notes,
            json_sprintf("%s: the pin of %g disagrees with the measurements on %d of %zu hosts; "
                         "their median is %g. To use them, %s.",
                         label, pin_of(version), tally->disagreeing, tally->hosts, ncpus,
                         version->pinned_ncpus > 0 ? "run `tender budget clear`"
                                                   : "remove <avg_ncpus> from the plan class"));
    if (waiting == WAITING_SPINS || waiting == WAITING_YIELDS)
        json_array_append_new(notes,
                              json_sprintf("%s keeps a core busy for each task. If that is spent "
                                           "waiting for the GPU, a sleeping wait would free it.",
                                           label));
}

json_t *fleet_report_new(const struct settings *settings)
{
    bool recording = settings->budget.mode == BUDGET_RECORD;
    json_t *report = json_pack("{ss s[] s[] s[] sb}", "mode", recording ? "record" : "apply",
                               "versions", "hosts", "notes", "more_hosts", false);

    if (recording)
        json_array_append_new(json_object_get(report, "notes"),
                              json_string("budget.mode is record: hosts get their plan class's "
                                          "value, and no trials are run."));
    return report;
}

json_t *fleet_report_add(json_t *report, struct arena *arena, const struct version *version,
                         HostBudgets hosts, size_t listed)
{
    struct tally tally = tally_of(arena, version, hosts);
    json_t *row = budget_version_json(arena, version);
    double ncpus = middle(tally.ncpus, tally.hosts);

    json_object_update_new(
        row, json_pack("{sI so so si ss? so si}", "hosts", (json_int_t)tally.hosts, "load",
                       budget_figure(middle(tally.loads, tally.hosts)), "avg_ncpus",
                       budget_figure(ncpus), "hosts_reserving", tally.reserving, "waiting",
                       budget_waiting_name(usual_waiting(&tally)), "gain",
                       gain_json(middle(tally.gains, tally.gain_count)), "hosts_disagreeing",
                       tally.disagreeing));
    json_array_append_new(json_object_get(report, "versions"), row);
    add_notes(json_object_get(report, "notes"), version_label(arena, version), version, &tally,
              ncpus);
    for (size_t i = 0; i < MIN(hosts.count, listed); i++)
        json_array_append_new(json_object_get(report, "hosts"),
                              host_json(arena, version, &hosts.items[i]));
    if (hosts.count > listed)
        json_object_set_new(report, "more_hosts", json_true());
    return row;
}

struct fleet_columns fleet_columns(const json_t *report)
{
    bool recording = g_str_equal(cell_string(report, "mode"), "record");
    const char *budget = recording ? "Would send" : "Budget";

    return (struct fleet_columns){
        .versions =
            {
                {"label", "Version", CELL_PLAIN},
                {"hosts", "Hosts", CELL_PLAIN},
                {"load", "Load", CELL_PLAIN},
                {"avg_ncpus", budget, CELL_PLAIN},
                {"hosts_reserving", "Reserving", CELL_PLAIN},
                {"waiting", "Waits by", CELL_PLAIN},
                {"gain", "Gain", CELL_PERCENT},
                {"pin", "Pin", CELL_PLAIN},
                {"min_ncpus", "Min", CELL_PLAIN},
                {"max_ncpus", "Max", CELL_PLAIN},
            },
        .hosts =
            {
                {"host", "Host", CELL_PLAIN},
                {"label", "Version", CELL_PLAIN},
                {"samples", "Tasks", CELL_PLAIN},
                {"load", "Load", CELL_PLAIN},
                {"avg_ncpus", budget, CELL_PLAIN},
                {"reserve", "Reserve", CELL_PLAIN},
                {"waiting", "Waits by", CELL_PLAIN},
                {"gain", "Gain", CELL_PERCENT},
                {"in_force", "In force", CELL_PLAIN},
                {"state", "State", CELL_PLAIN},
                {"gpu_model", "GPU", CELL_PLAIN},
            },
    };
}
