#include "phase.h"

#include <stdio.h>
#include <sys/epoll.h>

#define PATIENCE_SECONDS 60
#define EVENTS_AT_ONCE 64

struct phase {
    struct phase_plan plan;
    gint64 start_us, now_us, progress_us;
    long hosts, held, asked; /* asked: by the requests in flight */
    long requests, request_bytes, tasks, acks, without_work;
    int busy;
    GArray *latencies_us;
};

static double seconds_since(const struct phase *phase, gint64 then_us)
{
    return (double)(phase->now_us - then_us) / G_USEC_PER_SEC;
}

static int jobs_to_ask(const struct phase *phase)
{
    long missing = phase->plan.tasks - phase->tasks - phase->asked;

    return phase->plan.tasks ? (int)CLAMP(missing, 0, phase->plan.jobs) : phase->plan.jobs;
}

/* Passes over hosts that hold nothing. */
static struct client *next_holder(struct fleet *fleet, const struct phase *phase)
{
    if (phase->held == 0)
        return NULL;
    for (;;) {
        struct client *client = g_queue_pop_head(&fleet->line);

        if (client->tasks->len)
            return client;
        g_queue_push_tail(&fleet->line, client);
    }
}

/* NULL if no host has anything to say. */
static struct client *next_host(struct fleet *fleet, const struct phase *phase)
{
    if (phase->plan.tasks)
        return jobs_to_ask(phase) ? g_queue_pop_head(&fleet->line) : next_holder(fleet, phase);
    bool more = phase->plan.seconds ? seconds_since(phase, phase->start_us) < phase->plan.seconds
                                    : phase->requests < phase->hosts;
    return more ? g_queue_pop_head(&fleet->line) : NULL;
}

static void send_request(struct fleet *fleet, struct phase *phase, struct connection *connection)
{
    struct client *client = connection->client = next_host(fleet, phase);

    if (!client)
        return;
    connection->asked = jobs_to_ask(phase);
    client_write_request(client, &fleet->description, connection->asked, fleet->request);
    phase->busy++;
    phase->requests++;
    phase->request_bytes += (long)fleet->request->len;
    phase->asked += connection->asked;
    phase->held -= client->tasks->len;
    connection->sent_us = g_get_monotonic_time();
    http_post(&connection->http, fleet->request);
}

static void take_reply(struct fleet *fleet, struct phase *phase, struct connection *connection,
                       const char *reply)
{
    phase->now_us = g_get_monotonic_time();
    gint64 latency_us = phase->now_us - connection->sent_us;
    struct outcome outcome = client_take_reply(connection->client, reply);

    if (outcome.refused)
        die("the server refused a request:\n%s", reply);
    g_array_append_val(phase->latencies_us, latency_us);
    g_queue_push_tail(&fleet->line, connection->client);
    phase->busy--;
    phase->asked -= connection->asked;
    phase->held += connection->client->tasks->len;
    phase->tasks += outcome.tasks;
    phase->acks += outcome.acks;
    if (connection->asked > 0 && outcome.tasks == 0 && phase->without_work++ == 0)
        client_print_message(reply);
    if (outcome.tasks || outcome.acks)
        phase->progress_us = phase->now_us;
    if (phase->plan.tasks && seconds_since(phase, phase->progress_us) > PATIENCE_SECONDS)
        die("only %ld of %ld tasks came. The last reply:\n%s", phase->tasks, phase->plan.tasks,
            reply);
}

static int compare_times(const void *a, const void *b)
{
    return (*(const gint64 *)a > *(const gint64 *)b) - (*(const gint64 *)a < *(const gint64 *)b);
}

static double percentile_ms(const GArray *sorted_us, double share)
{
    return (double)g_array_index(sorted_us, gint64, (guint)(share * sorted_us->len)) / 1000;
}

static void print_figures(const struct fleet *fleet, const struct phase *phase)
{
    long attached = 0;

    for (const GList *each = fleet->line.head; each; each = each->next)
        attached += ((const struct client *)each->data)->host_id > 0;
    g_array_sort(phase->latencies_us, compare_times);
    printf("{\"seconds\": %.6f, \"requests\": %ld, \"issued\": %ld, \"acknowledged\": %ld, "
           "\"without_work\": %ld, \"attached\": %ld, \"request_bytes\": %ld, "
           "\"fastest_ms\": %.3f, \"p50_ms\": %.3f, \"p99_ms\": %.3f}\n",
           seconds_since(phase, phase->start_us), phase->requests, phase->tasks, phase->acks,
           phase->without_work, attached, phase->request_bytes / MAX(phase->requests, 1),
           percentile_ms(phase->latencies_us, 0), percentile_ms(phase->latencies_us, 0.5),
           percentile_ms(phase->latencies_us, 0.99));
    fflush(stdout);
}

static void serve_events(struct fleet *fleet, struct phase *phase)
{
    struct epoll_event events[EVENTS_AT_ONCE];
    int ready = epoll_wait(fleet->poller, events, EVENTS_AT_ONCE, PATIENCE_SECONDS * 1000);

    if (ready == 0)
        die("no answer for %d s", PATIENCE_SECONDS);
    for (int i = 0; i < ready; i++) {
        struct connection *connection = events[i].data.ptr;
        const char *reply = http_read(&connection->http);

        if (reply) {
            take_reply(fleet, phase, connection, reply);
            send_request(fleet, phase, connection);
        }
        if (reply && !connection->client)
            http_close(&connection->http); /* or the server might, while it is idle */
    }
}

void phase_run(struct fleet *fleet, struct phase_plan plan)
{
    g_autoptr(GArray) latencies_us = g_array_new(FALSE, FALSE, sizeof(gint64));
    struct phase phase = {.plan = plan, .hosts = fleet->line.length, .latencies_us = latencies_us};

    for (const GList *each = fleet->line.head; each; each = each->next)
        phase.held += ((const struct client *)each->data)->tasks->len;
    phase.start_us = phase.now_us = phase.progress_us = g_get_monotonic_time();
    for (int i = 0; i < fleet->connection_count; i++)
        send_request(fleet, &phase, &fleet->connections[i]);
    while (phase.busy > 0)
        serve_events(fleet, &phase);
    print_figures(fleet, &phase);
}
