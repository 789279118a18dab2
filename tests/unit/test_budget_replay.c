/* The closed loop against simulated hosts, over many seeds. */
#include "tests/unit/budget_rig.h"

#include <math.h>

static struct score run_fleet(const struct scenario *scenario, const struct sweep *sweep,
                              guint32 seed)
{
    g_autoptr(Rig) rig = rig_new();
    struct replay_server server = rig_server(rig);

    rig->class_ncpus = seed % 2 ? 1 : 0.1;
    return replay_fleet(scenario, sweep, &server, seed, NULL);
}

static struct score run_fixed(const struct scenario *scenario, const struct sweep *sweep,
                              guint32 seed, double ncpus)
{
    struct replay_server server = replay_fixed_server(&ncpus);

    return replay_fleet(scenario, sweep, &server, seed, NULL);
}

/* These were worked out from the sweep apart from this model. */
static void test_the_model_gives_the_known_baselines(void)
{
    struct replay_server mean_server = replay_mean_server();
    struct sweep sweep;

    sweep_read(&sweep);
    struct score below_one = run_fixed(replay_scenarios, &sweep, 1, 0.98);
    struct score one = run_fixed(replay_scenarios, &sweep, 1, 1);
    struct score mean = replay_fleet(replay_scenarios, &sweep, &mean_server, 1, NULL);

    g_assert_cmpfloat_with_epsilon(below_one.speed, 0.872, 0.003);
    g_assert_cmpfloat_with_epsilon(below_one.cores, 3.39, 0.01);
    g_assert_cmpfloat_with_epsilon(one.speed, 0.947, 0.003);
    g_assert_cmpfloat_with_epsilon(one.cores, 2.92, 0.01);
    g_assert_cmpfloat_with_epsilon(mean.speed, 0.861, 0.003);
    g_assert_cmpfloat_with_epsilon(mean.worst_speed, 0.41, 0.02);
}

static void test_scenario_meets_its_targets(const void *data)
{
    const struct scenario *scenario = data;
    struct sweep sweep;

    sweep_read(&sweep);
    for (guint32 seed = 0; seed < (scenario == replay_scenarios ? 30U : 2U); seed++) {
        struct score score = run_fleet(scenario, &sweep, seed);

        g_test_message("seed %u: %.3f %.3f (%s) %.2f", seed, score.speed, score.worst_speed,
                       score.worst_host, score.cores);
        g_assert_true(replay_meets_targets(scenario, score, run_fixed(scenario, &sweep, seed, 1)));
    }
}

static void test_other_feeders_do_as_well(void)
{
    const int seeds = 20;
    double speed = 0, cores_over_one = 0;

    for (int seed = 0; seed < seeds; seed++) {
        struct sweep sweep;

        sweep_invent(&sweep, (guint32)seed);
        struct score score = run_fleet(replay_scenarios, &sweep, (guint32)seed);

        speed += score.speed / seeds;
        cores_over_one +=
            (score.cores - run_fixed(replay_scenarios, &sweep, (guint32)seed, 1).cores) / seeds;
    }
    g_assert_cmpfloat(speed, >=, TARGET_SPEED);
    g_assert_cmpfloat(cores_over_one, >, -0.1);
}

static void test_rechecks_take_at_most_their_share(const void *data)
{
    struct scenario scenario = *(const struct scenario *)data;
    struct score hosts[SWEEP_HOSTS];
    struct sweep sweep;
    g_autoptr(Rig) rig = rig_new();
    struct replay_server server = rig_server(rig);

    sweep_read(&sweep);
    scenario.unscored = 150;
    scenario.tasks = 2000 / scenario.gpus;
    struct score score = replay_fleet(&scenario, &sweep, &server, 1, hosts);

    g_test_message("share %.4f", score.rare_share);
    g_assert_cmpfloat(score.rare_share, >, 0.0005);
    g_assert_cmpfloat(score.rare_share, <=, rig->catalog->settings.budget.recheck_share);
}

/* Nothing in the tasks that run with the reserve shows that it is no longer needed. */
static void test_a_recheck_gives_back_a_core(void)
{
    struct scenario scenario = {"", 72005, 1, 1, .sigma = 0.05, .tasks = 800, .unscored = 650};
    struct sweep sweep;

    sweep_read(&sweep);
    const struct feeder *heavy = sweep.feeders[2];
    g_assert_cmpstr(heavy->name, ==, "heavy");
    for (guint32 seed = 0; seed < 10; seed++) {
        g_autoptr(Rig) rig = rig_new();
        struct replay_server server = rig_server(rig);

        g_assert_cmpfloat(replay_host(&scenario, &heavy[2], &heavy[1], &server, seed).cores, >,
                          3.3);
    }
}

/* The feeder "medium" loses a tenth, in two runs of three. */
static void test_mild_starvation_is_noticed(void)
{
    struct scenario scenario = {"", 72005, 1, 1, .sigma = 0.05, .tasks = 300, .unscored = 230};
    struct sweep sweep;
    double speed = 0;

    sweep_read(&sweep);
    const struct feeder *medium = sweep.feeders[1];
    g_assert_cmpstr(medium->name, ==, "medium");
    for (guint32 seed = 0; seed < 10; seed++) {
        g_autoptr(Rig) rig = rig_new();
        struct replay_server server = rig_server(rig);

        speed += replay_host(&scenario, &medium[0], &medium[2], &server, seed).speed / 10;
    }
    g_assert_cmpfloat(speed, >, 0.98);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/budget/replay/baselines", test_the_model_gives_the_known_baselines);
    g_test_add_func("/budget/replay/other-feeders", test_other_feeders_do_as_well);
    g_test_add_func("/budget/replay/gives-back", test_a_recheck_gives_back_a_core);
    g_test_add_func("/budget/replay/mild-starvation", test_mild_starvation_is_noticed);
    for (const struct scenario *scenario = replay_scenarios; scenario->name; scenario++) {
        g_autofree char *targets = g_strconcat("/budget/replay/targets/", scenario->name, NULL);
        g_autofree char *rechecks = g_strconcat("/budget/replay/rechecks/", scenario->name, NULL);

        g_test_add_data_func(targets, scenario, test_scenario_meets_its_targets);
        if (scenario->sigma < 0.1 && scenario->client_version < 80209 && !scenario->change &&
            scenario->gpus < 4)
            g_test_add_data_func(rechecks, scenario, test_rechecks_take_at_most_their_share);
    }
    return g_test_run();
}
