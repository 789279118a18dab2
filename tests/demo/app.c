/* A BOINC app that copies the file `in` to `out` in capitals, and behaves as its arguments say.
 *
 *   --seconds S   run time when it gets all the CPU that it wants (1)
 *   --load L      the share of that time spent computing. For the rest it sleeps, as a GPU app
 *                 does while a kernel runs (1)
 *   --memory MB   memory to fill
 *   --stderr TEXT what to print
 *   --salt        end the output with random bytes, so that replicas disagree
 *   --no-output   write no output
 *   --exit N      the exit status (0) */
#include <boinc/boinc_api.h>
#include <boinc/version.h>

#include <ctype.h>
#include <getopt.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define KERNEL_SECONDS 0.05

/* A statically linked app gets this mark from the library. */
__attribute__((used)) static const char api_version[] = "API_VERSION_" BOINC_VERSION_STRING;

struct behaviour {
    double seconds, load;
    bool salt, no_output;
    int status;
};

static void fill_memory(size_t bytes)
{
    if (mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1,
             0) == MAP_FAILED)
        boinc_finish(EXIT_FAILURE);
}

static struct behaviour read_arguments(int argc, char **argv)
{
    static const struct option options[] = {
        {"seconds", required_argument, NULL, 's'}, {"load", required_argument, NULL, 'l'},
        {"memory", required_argument, NULL, 'm'},  {"stderr", required_argument, NULL, 'e'},
        {"exit", required_argument, NULL, 'x'},    {"salt", no_argument, NULL, 'r'},
        {"no-output", no_argument, NULL, 'n'},     {0},
    };
    struct behaviour behaviour = {.seconds = 1, .load = 1};

    opterr = 0; /* the client and plan classes add arguments of their own */
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 's')
            behaviour.seconds = atof(optarg);
        else if (option == 'l')
            behaviour.load = atof(optarg);
        else if (option == 'x')
            behaviour.status = atoi(optarg);
        else if (option == 'e')
            fprintf(stderr, "%s\n", optarg);
        else if (option == 'm')
            fill_memory((size_t)atoi(optarg) << 20);
        behaviour.salt |= option == 'r';
        behaviour.no_output |= option == 'n';
    }
    return behaviour;
}

static double cpu_seconds(void)
{
    struct timespec time;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* The work is a fixed amount of CPU time, so a starved task takes longer. */
static void work(struct behaviour behaviour)
{
    int kernels = (int)(behaviour.seconds / KERNEL_SECONDS + 0.5);

    for (int i = 0; i < kernels; i++) {
        double until = cpu_seconds() + behaviour.load * KERNEL_SECONDS;
        struct timespec rest = {.tv_nsec = (long)((1 - behaviour.load) * KERNEL_SECONDS * 1e9)};

        while (cpu_seconds() < until)
            continue;
        /* The library's timer interrupts sleep. */
        while (rest.tv_nsec > 0 && nanosleep(&rest, &rest) != 0)
            continue;
        boinc_fraction_done((i + 1.0) / kernels);
    }
}

static FILE *open_job_file(const char *name, const char *mode)
{
    char path[4096];

    return boinc_resolve_filename(name, path, sizeof path) == 0 ? fopen(path, mode) : NULL;
}

static bool write_output(bool salt)
{
    FILE *in = open_job_file("in", "r"), *out = open_job_file("out", "w");

    for (int c; in && out && (c = getc(in)) != EOF;)
        putc(toupper(c), out);
    if (out && salt)
        fprintf(out, "%08x\n", arc4random());
    return out && fclose(out) == 0;
}

int main(int argc, char **argv)
{
    if (boinc_init() != 0)
        return EXIT_FAILURE;
    struct behaviour behaviour = read_arguments(argc, argv);

    work(behaviour);
    if (!behaviour.no_output && !write_output(behaviour.salt))
        behaviour.status = EXIT_FAILURE;
    return boinc_finish(behaviour.status);
}
