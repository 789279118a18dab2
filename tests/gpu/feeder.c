/* A BOINC app that feeds a GPU: `feeder KIND SECONDS`. Each step is CPU work and then a kernel, and
 * there are as many as fit in SECONDS if it never waits for a core. It ends by printing when its
 * loop began and ended, on the monotonic clock. */
#include "kernel.h"

#include <boinc/boinc_api.h>
#include <boinc/version.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

__attribute__((used)) static const char api_version[] = "API_VERSION_" BOINC_VERSION_STRING;

/* Named and timed as in tests/data/feeder_sweep.csv. */
static const struct kind {
    const char *name;
    enum wait wait;
    unsigned threads;
    double cpu_ms, kernel_ms; /* of a step; each thread does cpu_ms */
} kinds[] = {
    {"light", WAIT_BLOCK, 1, 0.1, 5}, {"heavy", WAIT_BLOCK, 1, 3, 2},
    {"threads", WAIT_BLOCK, 3, 4, 1}, {"spin-chatty", WAIT_SPIN, 1, 0.02, 0.1},
    {"yield", WAIT_YIELD, 1, 0.1, 5},
};

static const struct kind *kind;
static pthread_barrier_t step_edge;

static const struct kind *find_kind(const char *name)
{
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (strcmp(kinds[i].name, name) == 0)
            return &kinds[i];
    return NULL;
}

static double seconds_on(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* One thread's part of a step, which all threads begin and end together. */
static void compute(void)
{
    pthread_barrier_wait(&step_edge);
    double until = seconds_on(CLOCK_THREAD_CPUTIME_ID) + kind->cpu_ms / 1000;

    while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < until)
        continue;
    pthread_barrier_wait(&step_edge);
}

static void *help(void *unused)
{
    for (;;)
        compute();
    return unused;
}

static bool start_helpers(void)
{
    pthread_t helper;
    int failure = pthread_barrier_init(&step_edge, NULL, kind->threads);

    for (unsigned i = 1; i < kind->threads && !failure; i++)
        failure = pthread_create(&helper, NULL, help, NULL);
    return !failure;
}

static bool feed(double seconds)
{
    int steps = (int)(seconds * 1000 / (kind->cpu_ms + kind->kernel_ms));
    double start = seconds_on(CLOCK_MONOTONIC);

    for (int i = 0; i < steps; i++) {
        compute();
        if (!kernel_run(kind->kernel_ms / 1000))
            return false;
        boinc_fraction_done((i + 1.0) / steps);
    }
    fprintf(stderr, "loop from %.3f to %.3f\n", start, seconds_on(CLOCK_MONOTONIC));
    return true;
}

int main(int argc, char **argv)
{
    if (boinc_init() != 0)
        return EXIT_FAILURE;
    if (argc < 3 || !(kind = find_kind(argv[1]))) {
        fputs("usage: feeder light|heavy|threads|spin-chatty|yield SECONDS\n", stderr);
        return boinc_finish(EXIT_FAILURE);
    }
    bool fed = kernel_prepare(kind->wait) && start_helpers() && feed(atof(argv[2]));

    return boinc_finish(fed ? EXIT_SUCCESS : EXIT_FAILURE);
}
