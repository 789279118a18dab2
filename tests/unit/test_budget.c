/* The budget's stored form, its model of the client, and its behaviour on plain hosts. */
#include "policy/budget_evidence.h"
#include "policy/budget_report.h"
#include "tests/unit/budget_rig.h"

#include <math.h>

static struct budget budget_of(const struct rig_host *host)
{
    struct budget budget;

    budget_decode((struct span){host->stored[0]->str, host->stored[0]->len}, &budget);
    return budget;
}

struct times {
    double elapsed_seconds, cpu_seconds;
};

/* Runs tasks one at a time, which are starved without a free core. Returns each one's value. */
static void run_timed_tasks(struct rig_host *host, int count, struct times fed,
                            struct times starved, double *values_r)
{
    struct replay_task task = {0};

    for (int i = 0; i <= count; i++) {
        struct replay_reply replies[RIG_VERSIONS];

        rig_visit(host, &task, i > 0, (int[RIG_VERSIONS]){i < count}, replies);
        if (i == count)
            return;
        values_r[i] = host->echoes[0].avg_ncpus = replies[0].ncpus;
        struct times times = values_r[i] < 1 ? starved : fed;

        task = (struct replay_task){replies[0].tasks[0].id, 0, times.elapsed_seconds,
                                    times.cpu_seconds};
    }
}

static void run_tasks(struct rig_host *host, int count, double load, double slowdown,
                      double *values_r)
{
    run_timed_tasks(host, count, (struct times){600, 600 * load},
                    (struct times){600 * slowdown, 600 * load}, values_r);
}

/* The times that `make bench-gpu` got for yield:equal, with tasks of the default budget.min_task.
 * The client's 2 s make the load look like less than a core, and round the gain down to 10%. */
static void test_a_yielding_feeder_with_short_tasks_gets_its_core(void)
{
    g_autoptr(Rig) rig = rig_new();
    g_autoptr(RigHost) host = rig_host_new(rig);
    double values[40];

    rig->class_ncpus = 1;
    run_timed_tasks(host, G_N_ELEMENTS(values), (struct times){30.1, 28.3},
                    (struct times){33.1, 0.84}, values);
    g_assert_cmpfloat(values[1], <, 1);
    for (size_t task = 10; task < G_N_ELEMENTS(values); task++)
        g_assert_cmpfloat(values[task], ==, 1);
    g_assert_true(budget_of(host).settled);
}

static void test_a_plain_host_soon_gets_its_load(void)
{
    static const double loads[][2] = {{0.6, 0.6}, {0.05, 0.05}, {2.4, 2.4},
                                      {0.97, 1},  {1.04, 1},    {2.03, 2}};

    for (size_t i = 0; i < 2 * G_N_ELEMENTS(loads); i++) {
        g_autoptr(Rig) rig = rig_new();
        g_autoptr(RigHost) host = rig_host_new(rig);
        double values[60], expected = loads[i / 2][1];
        int trials = 0;

        rig->class_ncpus = i % 2 ? 1 : 0.2;
        run_tasks(host, G_N_ELEMENTS(values), loads[i / 2][0], 1, values);
        g_assert_cmpfloat(values[0], ==, rig->class_ncpus);
        for (size_t task = 1; task < G_N_ELEMENTS(values); task++) {
            trials += values[task] != expected;
            g_assert_true(values[task] == expected || (task < 12 && (task < 3 || task > 5)));
        }
        g_assert_cmpint(trials, <=, 4);
    }
}

static void test_forgetting_undoes_a_reserve(void)
{
    g_autoptr(Rig) rig = rig_new();
    g_autoptr(RigHost) host = rig_host_new(rig);
    double values[20];

    run_tasks(host, G_N_ELEMENTS(values), 0.5, 1.5, values);
    struct budget budget = budget_of(host);

    g_assert_cmpfloat(budget.ncpus, ==, 1);
    g_assert_false(budget_forget(&budget, rig->last_id + 1));
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        if (values[i] < 1)
            g_assert_true(budget_forget(&budget, host->account_id + 1 + (int64_t)i));
    g_assert_cmpfloat(budget.ncpus, ==, 0.5);
    g_assert_false(budget.settled);
}

static void test_stored_bytes_keep_their_meaning(void)
{
    /* Format 1 with its first three fields, and one sample. */
    static const char bytes[] = "\x01\x03\xb0\x09\x01\xd0\x0f\x34\x12\x00\xfe\x58\x02\x01";
    static const char with_later_fields[2 + 101] = "\x01\x64\xb0\x09\x02";
    struct budget budget;

    budget_decode((struct span){bytes, sizeof bytes - 1}, &budget);
    g_assert_cmpfloat(budget.load, ==, 0.6);
    g_assert_cmpint(budget.cores, ==, 0); /* -1 is out of range */
    g_assert_cmpfloat(budget.ncpus, ==, 1);
    g_assert_cmpint(budget.sample_count, ==, 1);
    g_assert_cmpint(budget.samples[0].task_tag, ==, 0x1234);
    g_assert_cmpint(budget.samples[0].log_time, ==, -512);
    g_assert_cmpint(budget.samples[0].load, ==, 600);
    g_assert_cmpint(budget.samples[0].cores, ==, 1);

    budget_decode((struct span){with_later_fields, sizeof with_later_fields}, &budget);
    g_assert_cmpint(budget.cores, ==, 1);
    budget_decode((struct span){bytes, sizeof bytes - 2}, &budget);
    g_assert_cmpfloat(budget.load, ==, 0);
}

static void test_the_stored_form_is_small_and_exact(void)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    struct budget budget = {0}, copy;

    budget_encode(&budget, bytes);
    g_assert_cmpuint(bytes->len, ==, 0);
    budget =
        (struct budget){.load = 2.35, .client.overridden = true, .trial.credit_seconds = -1234.5};
    for (int i = 0; i < 200; i++)
        evidence_add(&budget, evidence_sample(i, i % 5, 1e-12 * (i + 1), i / 100.0));
    budget_encode(&budget, bytes);
    budget_decode((struct span){bytes->str, bytes->len}, &copy);
    g_assert_cmpuint(bytes->len, <, 600);
    g_assert_cmpfloat(copy.trial.credit_seconds, ==, -1234.5);
    g_assert_true(copy.client.overridden);
    g_assert_cmpint(copy.sample_count, ==, BUDGET_MAX_SAMPLES);
    g_assert_cmpint(copy.samples[BUDGET_MAX_SAMPLES - 1].load, ==, 1990);
    g_assert_cmpint(copy.samples[7].log_time, ==, budget.samples[7].log_time);
}

static void test_a_reserve_frees_just_its_cores(void)
{
    for (int tasks = 1; tasks <= 40; tasks++)
        for (int cores = 1; cores <= 2 * tasks; cores++)
            for (int strict = 0; strict <= 1; strict++) {
                struct booking booking = {
                    .tasks = tasks, .rounds_up = strict, .min_ncpus = 0.01, .max_ncpus = 64};
                char printed[32];
                double booked = 0;
                int cpu_tasks = 0;

                g_snprintf(printed, sizeof printed, "%f", booking_ncpus(&booking, 0.01, cores));
                for (int i = 0; i < tasks; i++)
                    booked += g_ascii_strtod(printed, NULL);
                while (
                    client_admits(strict ? 80214 : 72005, 128, 100, booked + cpu_tasks, 1, false))
                    cpu_tasks++;
                g_assert_cmpint(cpu_tasks, ==, 100 - cores);
            }
}

static void describe_at_random(struct rig_host *host, GRand *random)
{
    static const int clients[] = {70600, 72005, 80004, 80200, 80208, 80209, 80214, 80300};
    static const double shares[] = {1, 1, 0.5, 0.33, 0.2};
    struct host *description = &host->request.host;

    description->client_version = clients[g_rand_int_range(random, 0, G_N_ELEMENTS(clients))];
    description->cpus = g_rand_int_range(random, 1, 9);
    description->prefs.max_ncpus_pct = 25 * g_rand_int_range(random, 0, 4);
    description->prefs.idle_max_ncpus_pct = 25 * g_rand_int_range(random, 0, 4);
    description->gpus.count = (size_t)g_rand_int_range(random, 1, RIG_VERSIONS + 1);
    host->gpus[0].count = g_rand_int_range(random, 1, 5);
    host->rig->class_gpus = shares[g_rand_int_range(random, 0, G_N_ELEMENTS(shares))];
    host->rig->class_ncpus = g_rand_double_range(random, 0.01, 3);
    LIST_EACH (version, host->rig->catalog->versions) {
        version->pinned_ncpus =
            g_rand_int_range(random, 0, 6) ? 0 : g_rand_double_range(random, 0.1, 8);
        version->min_ncpus =
            g_rand_int_range(random, 0, 6) ? 0 : g_rand_double_range(random, 0.1, 8);
    }
}

static int tasks_at_once(const struct rig_host *host, size_t type)
{
    return host->gpus[type].count * (int)(1 / host->rig->class_gpus);
}

/* Under either of the volunteer's limits, and with either GPU type first. */
static void assert_all_admitted(const struct rig_host *host, const double ncpus[RIG_VERSIONS])
{
    const struct host *description = &host->request.host;
    size_t types = description->gpus.count;

    g_assert(types > 0);
    for (size_t order = 0; order < 2 * types; order++) {
        double percent = order / types ? description->prefs.idle_max_ncpus_pct
                                       : description->prefs.max_ncpus_pct;
        int usable =
            percent > 0 ? MAX(1, (int)(description->cpus * percent / 100)) : description->cpus;
        double booked = 0;

        for (size_t i = 0, type = order % types; i < types; i++, type = (type + 1) % types)
            for (int task = 0; task < tasks_at_once(host, type) && ncpus[type] > 0; task++) {
                g_assert_true(client_admits(description->client_version, description->cpus, usable,
                                            booked, ncpus[type], true));
                booked += ncpus[type];
            }
    }
}

static void test_no_value_leaves_a_gpu_idle(void)
{
    for (guint32 seed = 0; seed < 1500; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Rig) rig = rig_new();
        g_autoptr(RigHost) host = rig_host_new(rig);
        struct replay_task running[RIG_VERSIONS] = {0};
        double ncpus[RIG_VERSIONS] = {0}, load = g_rand_double_range(random, 0, 5);

        describe_at_random(host, random);
        for (int round = 0; round < 30; round++) {
            int type = g_rand_int_range(random, 0, (int)host->request.host.gpus.count);
            int wanted[RIG_VERSIONS] = {type == 0, type == 1};
            struct replay_reply replies[RIG_VERSIONS];

            rig_visit(host, &running[type], running[type].id != 0, wanted, replies);
            g_assert_cmpint(replies[type].task_count, ==, 1);
            for (int i = 0; i < RIG_VERSIONS; i++)
                ncpus[i] = replies[i].ncpus > 0 ? replies[i].ncpus : ncpus[i];
            assert_all_admitted(host, ncpus);
            double seconds = g_rand_double_range(random, 500, 700) / fmin(1 + ncpus[type], 4);
            running[type] =
                (struct replay_task){replies[type].tasks[0].id, 0, seconds, seconds * load};
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/budget/plain-host", test_a_plain_host_soon_gets_its_load);
    g_test_add_func("/budget/short-tasks", test_a_yielding_feeder_with_short_tasks_gets_its_core);
    g_test_add_func("/budget/forget", test_forgetting_undoes_a_reserve);
    g_test_add_func("/budget/stored/meaning", test_stored_bytes_keep_their_meaning);
    g_test_add_func("/budget/stored/exact", test_the_stored_form_is_small_and_exact);
    g_test_add_func("/budget/client/whole-cores", test_a_reserve_frees_just_its_cores);
    g_test_add_func("/budget/client/no-idle-gpu", test_no_value_leaves_a_gpu_idle);
    return g_test_run();
}
