#include "rpc/handler.h"

#include "base/crash_point.h"
#include "proto/reply.h"
#include "proto/request.h"
#include "upload/store.h"

/* Odd text can take ten times its size to parse, so bodies above this are parsed one at a time. */
#define LARGE_BODY_BYTES (128 << 10)
#define MIN_CLIENT_VERSION 70000
#define BAD_REQUEST_DELAY_SECONDS 60
#define OLD_CLIENT_DELAY_SECONDS DAY
/* A passing fault calls the client back after one to two times this long. */
#define RETRY_SECONDS 20
/* Bodies in hand may add up to this many of the largest. */
#define LARGEST_REQUESTS_AT_ONCE 2

static struct reply *say_only(struct arena *arena, double delay_seconds, const char *text)
{
    struct reply *reply = arena_make(arena, struct reply, 1);

    LIST_ADD(arena, reply->messages)->text = text;
    reply->request_delay = delay_seconds;
    return reply;
}

static struct reply *ask_to_retry(struct arena *arena, const char *cause)
{
    struct reply *reply = say_only(
        arena, g_random_int_range(RETRY_SECONDS, 2 * RETRY_SECONDS),
        arena_printf(arena, "%s Nothing is lost; this computer will try again shortly.", cause));

    reply->project_down = true;
    return reply;
}

/* A lost task is run afresh. Were the host told that half of the first run's output is here, it
 * might take its new, shorter one for uploaded. */
static void forget_partial_uploads(const struct visit *visit)
{
    LIST_EACH (assignment, visit->reply.assignments) {
        const struct task *task = &assignment->task;
        size_t outputs = assignment->offer->version->app->output.slots.count;

        for (size_t i = 0; !assignment->queue_id && i < outputs; i++)
            store_forget_part(visit->arena,
                              task_output_name(visit->arena, task->id, task->nonce, i));
    }
}

static struct request *parse(struct scheduler *scheduler, struct arena *arena, struct span body,
                             GError **error)
{
    g_autoptr(GMutexLocker) turn =
        body.length > LARGE_BODY_BYTES ? g_mutex_locker_new(&scheduler->large_body) : NULL;

    return request_parse(arena, body, error);
}

static const struct reply *serve(struct scheduler *scheduler, struct arena *arena, struct span body,
                                 const char *address, const struct catalog **catalog_r)
{
    g_autoptr(GError) error = NULL;
    struct call call = {.arena = arena, .request = parse(scheduler, arena, body, &error)};

    if (!call.request)
        return say_only(arena, BAD_REQUEST_DELAY_SECONDS, arena_text(arena, error->message));
    int version = call.request->host.client_version;
    if (version < MIN_CLIENT_VERSION)
        return say_only(
            arena, OLD_CLIENT_DELAY_SECONDS,
            arena_printf(arena, "This project needs BOINC 7.0 or later; this computer has %d.%d.",
                         version / 10000, version / 100 % 100));

    const char *key = call.request->authenticator;
    if (!guess_limit_allows(scheduler->guesses, address ? address : "", key,
                            g_get_monotonic_time()))
        return ask_to_retry(
            arena,
            "Too many wrong account keys come from your address; the limit is one a second.");

    committer_serve(scheduler->committer, &call);
    error = call.error;
    if (error)
        return ask_to_retry(arena, error_is(error, ERROR_DB_DOWN)
                                       ? "The project's database is down."
                                       : "The project's database could not store this request.");
    forget_partial_uploads(call.visit);
    if (call.visit->account.id)
        guess_limit_note_right(scheduler->guesses, key);
    else if (address && call.visit->catalog->settings.web.requests_per_second)
        guess_limit_note_wrong(scheduler->guesses, address, g_get_monotonic_time());
    *catalog_r = call.visit->catalog;
    return &call.visit->reply;
}

static const struct reply *read_and_serve(struct scheduler *scheduler, FCGX_Request *http,
                                          struct arena *arena, int64_t length,
                                          const struct catalog **catalog_r)
{
    if (length > scheduler->max_request_bytes)
        return say_only(arena, BAD_REQUEST_DELAY_SECONDS,
                        arena_printf(arena, "The request is too large: %s, where the limit is %s.",
                                     text_bytes((double)length).text,
                                     text_bytes((double)scheduler->max_request_bytes).text));
    if (scheduler->bytes_in_hand > LARGEST_REQUESTS_AT_ONCE * scheduler->max_request_bytes)
        return ask_to_retry(arena, "The project's server is overloaded.");

    char *bytes = arena_own(arena, g_malloc((size_t)length + 1), g_free);
    int received = FCGX_GetStr(bytes, (int)length, http->in);
    bytes[received] = '\0';
    return serve(scheduler, arena, (struct span){bytes, (size_t)received},
                 FCGX_GetParam("REMOTE_ADDR", http->envp), catalog_r);
}

static enum request_outcome outcome_of(const struct reply *reply, bool decided)
{
    if (!decided)
        return reply->project_down ? REQUEST_POSTPONED : REQUEST_BAD;
    if (!reply->account)
        return REQUEST_DENIED;
    if (reply->assignments.count > 0)
        return REQUEST_WORK;
    return reply->refusals.count > 0 ? REQUEST_NO_WORK : REQUEST_CONTACT;
}

static void append_member(GString *json, const char *start, int64_t value)
{
    g_string_append(json, start);
    text_append_int(json, value);
}

/* nginx takes this header out, and puts its members in the request's line of the log. */
static void send_log_fields(FCGX_Request *http, const struct reply *reply,
                            enum request_outcome outcome)
{
    g_autoptr(GString) header = g_string_sized_new(120);

    g_string_append(header, "Log-Fields: \"outcome\":\"");
    g_string_append(header, request_outcome_name(outcome));
    g_string_append_c(header, '"');
    if (reply->account) {
        append_member(header, ",\"account\":", reply->account->id);
        append_member(header, ",\"host\":", reply->host_id);
        append_member(header, ",\"reported\":", (int64_t)reply->acks.count);
        append_member(header, ",\"sent\":", (int64_t)reply->assignments.count);
    }
    g_string_append(header, "\r\n");
    FCGX_PutS(header->str, http->out);
}

static void count(struct counters *counters, const struct reply *reply,
                  enum request_outcome outcome, int64_t start_us)
{
    counter_add(&counters->tasks_sent, reply->assignments.count);
    counter_add(&counters->results_reported, reply->acks.count);
    counters_note_request(counters, outcome, g_get_monotonic_time() - start_us);
}

void handler_answer(FCGX_Request *http, void *context)
{
    struct scheduler *scheduler = context;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GString) xml = g_string_sized_new(4000);
    int64_t stated = fastcgi_content_length(http);
    int64_t length = MAX(stated, 0);
    int64_t weight = MIN(length, scheduler->max_request_bytes);
    int64_t start_us = g_get_monotonic_time();
    const struct catalog *catalog = NULL;

    scheduler->bytes_in_hand += weight;
    const struct reply *reply = read_and_serve(scheduler, http, arena, length, &catalog);
    reply_write(reply, catalog, xml);
    enum request_outcome outcome = outcome_of(reply, catalog != NULL);
    count(scheduler->counters, reply, outcome, start_us);
    crash_point("before-reply");
    send_log_fields(http, reply, outcome);
    fastcgi_answer(http, (struct span){xml->str, xml->len});
    scheduler->bytes_in_hand -= weight;
}
