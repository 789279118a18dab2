/* Charges, the order of submitters, and the wait behind a host's backlog. */
#include "policy/estimate.h"
#include "policy/share.h"

static const struct settings settings = {.share = {.half_life_seconds = DAY, .gpu_weight = 8}};

static void test_charge(void)
{
    struct host host = {.cpus = 8, .memory_bytes = 32 * GIGABYTE};
    static const struct {
        double cpus, gpus, memory_gb, per_second;
    } cases[] = {
        {1, 0, 1, 1},     {1, 0, 16, 4},    {6, 0, 16, 6},
        {0.5, 1, 1, 8.5}, {0.1, 0.5, 8, 6}, {1, 0, 1e9, 8},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct task task = {.avg_ncpus = cases[i].cpus, .gpus = cases[i].gpus};
        struct charge charge =
            share_charge(&task, &host, 100, cases[i].memory_gb * GIGABYTE, &settings);

        g_assert_cmpfloat_with_epsilon(charge_total(charge), 100 * cases[i].per_second, 1e-9);
    }
    g_assert_cmpfloat(share_decay(2 * DAY, &settings), ==, 0.25);
    g_assert_cmpfloat(share_decay(-DAY, &settings), ==, 1);
}

static void test_order_holds_through_charges_and_rollbacks(void)
{
    g_autoptr(Standings) standings = standings_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct lane lanes[20], *pointers[20];
    double settled[20] = {0}, pending[20] = {0};

    for (int id = 0; id < 20; id++) {
        lanes[id] = (struct lane){.key.submitter_id = id};
        pointers[id] = &lanes[id];
        standings_get(standings, id)->share = 1 + id % 3;
    }
    standings_set_lanes(standings, pointers, 20);
    for (int step = 0; step < 5000; step++) {
        int id = g_rand_int_range(random, 0, 20);
        double seconds = g_rand_int_range(random, -20, 100);

        standings_charge(standings, id, (struct charge){.cpu = seconds});
        pending[id] += seconds;
        if (step % 7 == 0) {
            bool committed = g_rand_boolean(random);

            g_autoptr(GArray) journal = standings_seal(standings);

            if (!committed)
                standings_undo(standings, journal);
            for (int i = 0; i < 20; pending[i++] = 0)
                settled[i] += committed ? pending[i] : 0;
        }
        double before = -G_MAXDOUBLE;
        g_assert_cmpuint(standings->order->len, ==, 20);
        for (int place = 0; place < 20; place++) {
            const struct standing *standing = standings->order->pdata[place];
            int64_t each = standing->submitter_id;
            double used = (settled[each] + pending[each]) / standing->share;

            g_assert_cmpfloat(used, >=, before);
            g_assert_cmpfloat(standing->unsaved.cpu, ==, settled[each] + pending[each]);
            before = used;
        }
    }
}

static void test_backlog_waits_for_whole_rounds(void)
{
    struct backlog backlog = {.instances = 4};

    for (int tasks = 0; tasks < 12; tasks++) {
        int rounds = tasks / 4;

        g_assert_cmpfloat_with_epsilon(backlog_wait(&backlog, 1), 100.0 * rounds, 1e-9);
        backlog_add(&backlog, 100, 1);
    }
    g_assert_cmpfloat(backlog_wait(&(struct backlog){4, 1, 1, 100}, 4), ==, 100);
    g_assert_cmpfloat(backlog_wait(&(struct backlog){1, 2, 2.0 / 3, 200.0 / 3}, 1.0 / 3), ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/share/charge", test_charge);
    g_test_add_func("/share/order", test_order_holds_through_charges_and_rollbacks);
    g_test_add_func("/estimate/backlog", test_backlog_waits_for_whole_rounds);
    return g_test_run();
}
