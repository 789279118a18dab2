/* A load generator for any BOINC scheduler. Each connection takes its share of the hosts in turn.
 * Every host first attaches and takes work; then the timed run begins; and at the end each host
 * reports what it still holds. Prints one JSON object. */
#include "client.h"

#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>

#define ANSWER_TIMEOUT_MS 60000
#define EVENTS_AT_ONCE 64

static struct {
    int hosts, connections, jobs;
    double seconds;
    gboolean gpu;
    char *recorded;
} options = {.hosts = 2048, .connections = 16, .jobs = 1, .seconds = 5};

static const GOptionEntry option_entries[] = {
    {"hosts", 0, 0, G_OPTION_ARG_INT, &options.hosts, "Hosts (2048)", "N"},
    {"connections", 0, 0, G_OPTION_ARG_INT, &options.connections, "Connections (16)", "N"},
    {"jobs", 0, 0, G_OPTION_ARG_INT, &options.jobs, "Tasks that each request asks for (1)", "N"},
    {"seconds", 0, 0, G_OPTION_ARG_DOUBLE, &options.seconds, "Length of the timed run (5)", "S"},
    {"gpu", 0, 0, G_OPTION_ARG_NONE, &options.gpu, "Ask for NVIDIA tasks", NULL},
    {"request", 0, 0, G_OPTION_ARG_FILENAME, &options.recorded,
     "A recorded request of a host with an NVIDIA GPU, which describes the hosts", "FILE"},
    {0},
};

struct connection {
    struct http http;
    int first_host, host;
    gint64 sent_us;
};

struct load {
    struct description description;
    struct client *clients;
    struct connection *connections;
    int poller;
    GString *request;
};

/* One request from each host, or as many as fit before until_us. */
struct phase {
    int jobs;
    gint64 until_us;
    long requests, request_bytes, tasks, acks, without_work, refused;
    GArray *latencies_us; /* may be NULL */
};

static void send_request(struct load *load, struct phase *phase, struct connection *connection)
{
    client_write_request(&load->clients[connection->host], &load->description, phase->jobs,
                         load->request);
    phase->request_bytes += (long)load->request->len;
    connection->sent_us = g_get_monotonic_time();
    http_post(&connection->http, load->request);
}

/* Returns whether the connection has more to send in this phase. */
static bool take_reply(struct load *load, struct phase *phase, struct connection *connection,
                       const char *reply)
{
    gint64 now_us = g_get_monotonic_time();
    gint64 latency_us = now_us - connection->sent_us;
    struct outcome outcome = client_take_reply(&load->clients[connection->host], reply);

    phase->requests++;
    phase->tasks += outcome.tasks;
    phase->acks += outcome.acks;
    phase->refused += outcome.refused;
    phase->without_work += phase->jobs > 0 && outcome.tasks == 0;
    if (phase->latencies_us)
        g_array_append_val(phase->latencies_us, latency_us);

    connection->host += options.connections;
    bool round_done = connection->host >= options.hosts;
    if (round_done)
        connection->host = connection->first_host;
    return phase->until_us ? now_us < phase->until_us : !round_done;
}

static void run_phase(struct load *load, struct phase *phase)
{
    struct epoll_event events[EVENTS_AT_ONCE];

    for (int i = 0; i < options.connections; i++) {
        load->connections[i].host = i;
        send_request(load, phase, &load->connections[i]);
    }
    for (int busy = options.connections; busy > 0;) {
        int ready = epoll_wait(load->poller, events, EVENTS_AT_ONCE, ANSWER_TIMEOUT_MS);

        if (ready == 0)
            die("no answer for %d s", ANSWER_TIMEOUT_MS / 1000);
        for (int i = 0; i < ready; i++) {
            struct connection *connection = events[i].data.ptr;
            const char *reply = http_read(&connection->http);

            if (reply && take_reply(load, phase, connection, reply))
                send_request(load, phase, connection);
            else if (reply)
                busy--;
        }
    }
}

static int compare_times(const void *a, const void *b)
{
    return (*(const gint64 *)a > *(const gint64 *)b) - (*(const gint64 *)a < *(const gint64 *)b);
}

static double percentile_ms(const GArray *sorted_us, double share)
{
    return (double)g_array_index(sorted_us, gint64, (guint)(share * sorted_us->len)) / 1000;
}

static void measure(struct load *load)
{
    g_autoptr(GArray) latencies_us = g_array_new(FALSE, FALSE, sizeof(gint64));
    struct phase before = {.jobs = options.jobs};
    struct phase after = {0};
    int attached = 0;

    run_phase(load, &before);
    gint64 start_us = g_get_monotonic_time();
    struct phase timed = {.jobs = options.jobs,
                          .until_us = start_us + (gint64)(options.seconds * G_USEC_PER_SEC),
                          .latencies_us = latencies_us};
    run_phase(load, &timed);
    double seconds = (double)(g_get_monotonic_time() - start_us) / G_USEC_PER_SEC;
    run_phase(load, &after);

    for (int i = 0; i < options.hosts; i++)
        attached += load->clients[i].host_id > 0;
    g_array_sort(latencies_us, compare_times);
    printf("{\"requests_per_second\": %.1f, \"jobs_per_second\": %.1f, \"p50_ms\": %.3f, "
           "\"p99_ms\": %.3f, \"share_without_work\": %.6f, \"request_bytes\": %ld, "
           "\"attached\": %d, \"refused\": %ld, \"issued\": %ld, \"acknowledged\": %ld}\n",
           (double)timed.requests / seconds, (double)timed.tasks / seconds,
           percentile_ms(latencies_us, 0.5), percentile_ms(latencies_us, 0.99),
           (double)timed.without_work / (double)timed.requests,
           timed.request_bytes / MAX(timed.requests, 1), attached,
           before.refused + timed.refused + after.refused, before.tasks + timed.tasks + after.tasks,
           before.acks + timed.acks + after.acks);
}

static void read_options(int *argc, char ***argv)
{
    g_autoptr(GOptionContext) context = g_option_context_new("SCHEDULER_URL AUTHENTICATORS_FILE");
    g_autoptr(GError) error = NULL;

    g_option_context_add_main_entries(context, option_entries, NULL);
    if (!g_option_context_parse(context, argc, argv, &error))
        die("%s", error->message);
    if (*argc != 3)
        die("give a scheduler's URL and a file of authenticators; see --help");
    if (options.connections < 1 || options.hosts < options.connections || options.jobs < 0)
        die("there must be a connection, and a host for each connection");
}

static char **read_keys(const char *path)
{
    g_autofree char *text = NULL;
    g_autoptr(GError) error = NULL;

    if (!g_file_get_contents(path, &text, NULL, &error))
        die("%s", error->message);
    if (!*g_strstrip(text))
        die("%s has no authenticators; give one to a line", path);
    return g_regex_split_simple("\\s+", text, 0, 0);
}

int main(int argc, char **argv)
{
    struct server server;

    read_options(&argc, &argv);
    signal(SIGPIPE, SIG_IGN);
    server_find(argv[1], &server);
    g_auto(GStrv) keys = read_keys(argv[2]);
    g_autoptr(GString) request = g_string_new(NULL);
    g_autofree struct client *clients = g_new(struct client, options.hosts);
    g_autofree struct connection *connections = g_new(struct connection, options.connections);
    struct load load = {.clients = clients,
                        .connections = connections,
                        .poller = epoll_create1(0),
                        .request = request};
    int key_count = (int)g_strv_length(keys);

    description_read(options.recorded ? options.recorded
                                      : "tests/data/requests/h100_first_contact.xml",
                     options.jobs, options.gpu, &load.description);
    for (int i = 0; i < options.hosts; i++)
        client_start(&clients[i], i, keys[i % key_count]);
    for (int i = 0; i < options.connections; i++)
        connections[i] = (struct connection){
            .http = {&server, load.poller, &connections[i], -1, g_string_new(NULL)},
            .first_host = i};
    measure(&load);

    for (int i = 0; i < options.hosts; i++)
        client_clear(&clients[i]);
    for (int i = 0; i < options.connections; i++)
        g_string_free(connections[i].http.input, TRUE);
    description_clear(&load.description);
    server_clear(&server);
    return 0;
}
