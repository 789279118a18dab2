/* A load generator for any BOINC scheduler. Its hosts live on from one phase of load to the next.
 */
#include "phase.h"

#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>

static const char summary[] =
    "HOSTS_FILE has an authenticator on each line, and hosts take the lines in turn. A host that\n"
    "the server knows has its ID and request count after that.\n\n"
    "Each line of input runs a phase, and is answered with a line of JSON. Every request reports\n"
    "what the host holds, and asks for JOBS tasks.\n"
    "  JOBS            one request from each host\n"
    "  JOBS SECONDS    for so long\n"
    "  JOBS 0 TASKS    until so many tasks are taken and reported";

static struct {
    int hosts, connections, most_jobs;
    gboolean gpu;
    char *recorded;
} options = {.hosts = 2048, .connections = 16, .most_jobs = 1};

static const GOptionEntry option_entries[] = {
    {"hosts", 0, 0, G_OPTION_ARG_INT, &options.hosts, "Hosts (2048)", "N"},
    {"connections", 0, 0, G_OPTION_ARG_INT, &options.connections, "Connections (16)", "N"},
    {"most-jobs", 0, 0, G_OPTION_ARG_INT, &options.most_jobs,
     "Give hosts processors for so many tasks (1)", "N"},
    {"gpu", 0, 0, G_OPTION_ARG_NONE, &options.gpu, "Ask for NVIDIA tasks", NULL},
    {"request", 0, 0, G_OPTION_ARG_FILENAME, &options.recorded,
     "A recorded request of a host with an NVIDIA GPU, which describes the hosts", "FILE"},
    {0},
};

static void read_options(int *argc, char ***argv)
{
    g_autoptr(GOptionContext) context = g_option_context_new("SCHEDULER_URL HOSTS_FILE");
    g_autoptr(GError) error = NULL;

    g_option_context_set_summary(context, summary);
    g_option_context_add_main_entries(context, option_entries, NULL);
    if (!g_option_context_parse(context, argc, argv, &error))
        die("%s", error->message);
    if (*argc != 3)
        die("give a scheduler's URL and a file of authenticators; see --help");
    if (options.connections < 1 || options.hosts < options.connections)
        die("there must be a connection, and a host for each connection");
}

static char **read_lines(const char *path)
{
    g_autofree char *text = NULL;
    g_autoptr(GError) error = NULL;

    if (!g_file_get_contents(path, &text, NULL, &error))
        die("%s", error->message);
    if (!*g_strstrip(text))
        die("%s has no authenticators; give one to a line", path);
    return g_strsplit_set(text, "\n", -1);
}

static void run_phases(struct fleet *fleet)
{
    char line[256];

    while (fgets(line, sizeof line, stdin)) {
        struct phase_plan plan;
        char *rest;

        plan.jobs = (int)strtol(line, &rest, 10);
        plan.seconds = strtod(rest, &rest);
        plan.tasks = strtol(rest, &rest, 10);
        if (*g_strchug(rest) || strchr(line, '-') || (plan.tasks && !plan.jobs))
            die("not a phase; see --help: %s", line);
        phase_run(fleet, plan);
    }
}

int main(int argc, char **argv)
{
    struct server server;

    read_options(&argc, &argv);
    signal(SIGPIPE, SIG_IGN);
    server_find(argv[1], &server);
    g_auto(GStrv) lines = read_lines(argv[2]);
    g_autoptr(GString) request = g_string_new(NULL);
    g_autofree struct client *clients = g_new(struct client, options.hosts);
    g_autofree struct connection *connections = g_new(struct connection, options.connections);
    struct fleet fleet = {.connections = connections,
                          .connection_count = options.connections,
                          .poller = epoll_create1(0),
                          .request = request};
    int line_count = (int)g_strv_length(lines);

    description_read(options.recorded ? options.recorded
                                      : "tests/data/requests/h100_first_contact.xml",
                     options.most_jobs, options.gpu, &fleet.description);
    for (int i = 0; i < options.hosts; i++) {
        client_start(&clients[i], i, lines[i % line_count]);
        g_queue_push_tail(&fleet.line, &clients[i]);
    }
    for (int i = 0; i < options.connections; i++)
        connections[i] = (struct connection){
            .http = {&server, fleet.poller, &connections[i], -1, g_string_new(NULL)}};
    run_phases(&fleet);

    for (int i = 0; i < options.hosts; i++)
        client_clear(&clients[i]);
    for (int i = 0; i < options.connections; i++)
        g_string_free(connections[i].http.input, TRUE);
    g_queue_clear(&fleet.line);
    description_clear(&fleet.description);
    server_clear(&server);
    return 0;
}
