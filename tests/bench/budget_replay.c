/* Runs the replays against a scheduler, prints each beside its baselines, and exits with 1 if a
 * figure is missed. tests/bench/budget.py prepares the project. */
#include "tests/bench/budget_http.h"

#include <libxml/parser.h>
#include <stdio.h>

#define UPSTREAM_NCPUS 0.98 /* what its formula gives for a fast GPU; it never reaches 1 */

enum policy {
    TENDER,
    ALWAYS_ONE,
    UPSTREAM,
    MEAN_LOAD,
    POLICIES
};

static const char *const policy_names[POLICIES] = {"Tender", "always 1.0", "upstream", "mean load"};

static struct {
    int seed;
    gboolean basic, count_tasks;
    char *csv;
} options = {.seed = 1};

static const GOptionEntry entries[] = {
    {"seed", 0, 0, G_OPTION_ARG_INT, &options.seed, "Of the job sizes and the draws", "N"},
    {"basic", 0, 0, G_OPTION_ARG_NONE, &options.basic, "Leave out the harder replays", NULL},
    {"csv", 0, 0, G_OPTION_ARG_FILENAME, &options.csv,
     "Write each host's score in the basic replay", "FILE"},
    {"count-tasks", 0, 0, G_OPTION_ARG_NONE, &options.count_tasks,
     "Only print how many jobs are needed", NULL},
    {0},
};

static bool is_wanted(const struct scenario *scenario)
{
    return scenario->name && (!options.basic || scenario == replay_scenarios);
}

static int count_tasks(void)
{
    int tasks = 0;

    for (const struct scenario *scenario = replay_scenarios; is_wanted(scenario); scenario++)
        tasks += SWEEP_HOSTS * (scenario->tasks * scenario->gpus + scenario->queue);
    return tasks;
}

static void write_csv(struct score hosts[POLICIES][SWEEP_HOSTS])
{
    g_autoptr(GString) text = g_string_new("host,policy,speed,cores\n");
    g_autoptr(GError) error = NULL;

    for (int policy = 0; policy < POLICIES; policy++)
        for (const struct score *host = hosts[policy]; host < hosts[policy] + SWEEP_HOSTS; host++)
            g_string_append_printf(text, "%s,%s,%.3f,%.2f\n", host->worst_host,
                                   policy_names[policy], host->speed, host->cores);
    if (!g_file_set_contents(options.csv, text->str, -1, &error))
        die("%s", error->message);
}

/* Scenarios are separate fleets, so each has a thread, and their requests share commits. */
struct run {
    const struct scenario *scenario;
    const struct sweep *sweep;
    struct replay_project project;
    GThread *thread;
    struct score scores[POLICIES], hosts[POLICIES][SWEEP_HOSTS];
};

static void *run_scenario(void *data)
{
    struct run *run = data;
    struct replay_server servers[POLICIES] = {
        replay_http_server(&run->project), replay_fixed_server(&(double){1}),
        replay_fixed_server(&(double){UPSTREAM_NCPUS}), replay_mean_server()};

    for (int policy = 0; policy < POLICIES; policy++)
        run->scores[policy] = replay_fleet(run->scenario, run->sweep, &servers[policy],
                                           (guint32)options.seed, run->hosts[policy]);
    return NULL;
}

static bool print_run(struct run *run)
{
    bool met = replay_meets_targets(run->scenario, run->scores[TENDER], run->scores[ALWAYS_ONE]);

    printf("%-30s", run->scenario->name);
    for (const struct score *score = run->scores; score < run->scores + POLICIES; score++)
        printf("   %.3f %.2f %.2f", score->speed, score->worst_speed, score->cores);
    printf("%s\n", met ? "" : "   MISSED");
    fflush(stdout);
    if (options.csv && run->scenario == replay_scenarios)
        write_csv(run->hosts);
    return met;
}

static bool run_all(struct replay_project project, const struct sweep *sweep)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func(g_free);
    bool met = true;

    for (const struct scenario *scenario = replay_scenarios; is_wanted(scenario); scenario++) {
        struct run *run = g_new0(struct run, 1);

        *run = (struct run){.scenario = scenario, .sweep = sweep, .project = project};
        run->thread = g_thread_new("replay", run_scenario, run);
        g_ptr_array_add(runs, run);
        project.next_host += SWEEP_HOSTS;
    }
    for (guint i = 0; i < runs->len; i++) {
        struct run *run = runs->pdata[i];

        g_thread_join(run->thread);
        met = print_run(run) && met;
    }
    return met;
}

int main(int argc, char **argv)
{
    g_autoptr(GOptionContext) context = g_option_context_new("SCHEDULER_URL AUTHENTICATOR...");
    g_autoptr(GError) error = NULL;
    struct sweep sweep;

    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, &error))
        die("%s", error->message);
    if (options.count_tasks)
        return printf("%d\n", count_tasks()) < 0;
    if (argc < 3)
        die("give the scheduler's URL and at least one authenticator");
    struct replay_project project = {.authenticators = argv + 2};

    server_find(argv[1], &project.server);
    sweep_read(&sweep);
    printf("Mean GPU speed, worst host's speed, and cores left to CPU jobs for each GPU (seed "
           "%d)\n\n%-30s",
           options.seed, "");
    for (int policy = 0; policy < POLICIES; policy++)
        printf("   %-15s", policy_names[policy]);
    printf("\n");
    xmlInitParser();
    bool met = run_all(project, &sweep);

    printf("\nTo reach: %.3f %.2f %.2f in the basic replay, and in each the mean speed of always "
           "1.0: %s\n",
           TARGET_SPEED, TARGET_WORST_SPEED, TARGET_CORES, met ? "reached" : "MISSED");
    server_clear(&project.server);
    g_free(options.csv);
    return !met;
}
