/* The feeders that the replay draws on. */
#include "tests/unit/replay.h"

#include <math.h>

enum {
    PROFILE,
    PRIORITY,
    CORES,
    CPU_JOBS,
    RUN,
    ELAPSED,
    CPU,
    CPU_JOB_CORES,
    COLUMNS
};

static struct feeder *find_feeder(struct sweep *sweep, const char *profile, const char *priority)
{
    int row = 0, column = g_str_equal(priority, "idle") ? 0 : g_str_equal(priority, "nice") ? 1 : 2;

    while (*sweep->feeders[row][0].name && !g_str_equal(sweep->feeders[row][0].name, profile))
        g_assert_cmpint(++row, <, SWEEP_PROFILES);
    g_strlcpy(sweep->feeders[row][column].name, profile, sizeof sweep->feeders[row][column].name);
    return &sweep->feeders[row][column];
}

/* With fewer CPU jobs than were measured, the GPU job runs as with the fewest that were. */
static void fill_unmeasured(struct feeder *feeder)
{
    for (int free = 1; free <= REPLAY_CORES_PER_GPU; free++) {
        struct feeder_runs *runs = &feeder->by_free_cores[free];

        if (runs->count)
            continue;
        *runs = runs[-1];
        for (int i = 0; i < runs->count; i++)
            runs->runs[i].cpu_job_cores =
                fmin(runs->runs[i].cpu_job_cores, REPLAY_CORES_PER_GPU - free);
    }
}

void sweep_read(struct sweep *sweep_r)
{
    g_autofree char *text = NULL;

    g_assert_true(g_file_get_contents("tests/data/feeder_sweep.csv", &text, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);

    *sweep_r = (struct sweep){0};
    for (char **line = lines + 1; *line; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, ",", -1);

        g_assert_cmpuint(g_strv_length(cells), ==, COLUMNS);
        int free = REPLAY_CORES_PER_GPU - (int)g_ascii_strtoll(cells[CPU_JOBS], NULL, 10);
        struct feeder_runs *runs =
            &find_feeder(sweep_r, cells[PROFILE], cells[PRIORITY])->by_free_cores[free];

        g_assert_cmpint(runs->count, <, SWEEP_RUNS);
        runs->runs[runs->count++] = (struct feeder_run){g_ascii_strtod(cells[ELAPSED], NULL),
                                                        g_ascii_strtod(cells[CPU], NULL),
                                                        g_ascii_strtod(cells[CPU_JOB_CORES], NULL)};
    }
    for (int profile = 0; profile < SWEEP_PROFILES; profile++)
        for (int priority = 0; priority < SWEEP_PRIORITIES; priority++)
            fill_unmeasured(&sweep_r->feeders[profile][priority]);
}

enum style {
    BLOCKS,
    BLOCKS_WITH_THREADS,
    SPINS,
    YIELDS
};

static void invent_feeder(struct feeder *feeder, GRand *random, enum style style, double load,
                          int threads)
{
    bool harmed = g_rand_boolean(random);

    for (int free = 0; free <= REPLAY_CORES_PER_GPU; free++) {
        struct feeder_runs *runs = &feeder->by_free_cores[free];
        bool starved = harmed && free < threads;
        double seconds = starved ? 1.5 * g_rand_double_range(random, 1.1, 1.2 + load) : 1.5;
        double cpu = 1.5 * load;

        if (starved && free) /* threads that wait for a core use at least half of those they have */
            seconds = fmin(seconds, cpu / (0.5 * free));
        if (starved)
            cpu *= style == YIELDS ? 0.02 : g_rand_double_range(random, 0.85, 1.1);
        for (; runs->count < SWEEP_RUNS; runs->count++)
            runs->runs[runs->count] =
                (struct feeder_run){seconds * g_rand_double_range(random, 0.99, 1.01),
                                    cpu * g_rand_double_range(random, 0.98, 1.02),
                                    REPLAY_CORES_PER_GPU - fmax(free, cpu / seconds)};
    }
}

void sweep_invent(struct sweep *sweep_r, guint32 seed)
{
    static const enum style styles[SWEEP_PROFILES] = {
        BLOCKS, BLOCKS, BLOCKS, BLOCKS, BLOCKS, BLOCKS_WITH_THREADS, BLOCKS_WITH_THREADS,
        SPINS,  YIELDS};
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);

    *sweep_r = (struct sweep){0};
    for (int profile = 0; profile < SWEEP_PROFILES; profile++) {
        enum style style = styles[profile];
        int threads = style == BLOCKS_WITH_THREADS ? g_rand_int_range(random, 2, 4) : 1;
        double load = style >= SPINS
                          ? 1
                          : threads * g_rand_double_range(random, threads > 1 ? 0.55 : 0.02, 0.92);

        for (int priority = 0; priority < SWEEP_PRIORITIES; priority++) {
            struct feeder *feeder = &sweep_r->feeders[profile][priority];

            g_snprintf(feeder->name, sizeof feeder->name, "invented%d", profile);
            invent_feeder(feeder, random, style, load, threads);
        }
    }
}
