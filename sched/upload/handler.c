#include "upload/handler.h"

#include "base/crash_point.h"
#include "base/service.h"
#include "model/task.h"
#include "proto/upload_token.h"
#include "upload/moved.h"
#include "upload/store.h"

#include <inttypes.h>
#include <sys/socket.h>

/* Each sender holds a thread, so it is cut off when it falls silent, or when it has used its grace
 * and the time that it earned by sending a file for which it has a token. It can then resume. */
#define SILENCE_SECONDS 30
#define GRACE_SECONDS 30
#define MIN_BYTES_PER_SECOND 256
#define GRACE_AT_STOP_SECONDS 2

struct sender {
    FCGX_Stream *in;
    int64_t start_us;
    bool earns_time;
    double earned_seconds;
};

/* The sockets of the requests in hand. */
static struct {
    GMutex lock;
    GCond none;
    GQueue sockets;
} senders;

static void add_sender(GList *link)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&senders.lock);

    g_queue_push_tail_link(&senders.sockets, link);
}

static void remove_sender(GList *link)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&senders.lock);

    g_queue_unlink(&senders.sockets, link);
    if (senders.sockets.length == 0)
        g_cond_signal(&senders.none);
}

void upload_cut_off(void)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&senders.lock);
    int64_t end_us = g_get_monotonic_time() + GRACE_AT_STOP_SECONDS * G_TIME_SPAN_SECOND;

    while (senders.sockets.length > 0 && g_cond_wait_until(&senders.none, &senders.lock, end_us))
        continue;
    for (const GList *link = senders.sockets.head; link; link = link->next)
        shutdown(*(const int *)link->data, SHUT_RD);
}

static bool has_time(const struct sender *sender)
{
    double seconds = (double)(g_get_monotonic_time() - sender->start_us) / G_USEC_PER_SEC;

    return seconds <
           (service_stopping() ? GRACE_AT_STOP_SECONDS : GRACE_SECONDS + sender->earned_seconds);
}

/* FCGX_GetStr waits until it has all that it was asked for, so it is asked for one byte, or for
 * what libfcgi holds already. */
static size_t read_body(void *context, char *buffer, size_t bytes)
{
    struct sender *sender = context;
    size_t got = 0;

    while (got < bytes && has_time(sender)) {
        size_t waiting = (size_t)MAX(sender->in->stop - sender->in->rdNext, 1);
        int more = FCGX_GetStr(buffer + got, (int)MIN(waiting, bytes - got), sender->in);

        if (more <= 0)
            break;
        got += (size_t)more;
        if (sender->earns_time)
            sender->earned_seconds += (double)more / MIN_BYTES_PER_SECOND;
    }
    return got;
}

static const char *read_header(struct arena *arena, struct sender *sender)
{
    char header[UPLOAD_MAX_HEADER_BYTES];
    size_t length = 0;

    while (length < sizeof header && !upload_header_is_whole(header, length) &&
           read_body(sender, header + length, 1))
        length++;
    return arena_copy(arena, header, length);
}

/* A client reads no answer before it has sent everything. */
static void skip_rest(struct sender *sender)
{
    char unwanted[8192];

    while (read_body(sender, unwanted, sizeof unwanted) == sizeof unwanted)
        continue;
}

/* Why trying again could never help, or NULL. With a permit, the request takes its name and limit.
 */
static const char *refusal_of(struct arena *arena, struct upload_request *request,
                              const struct moved_permit *permit, const char *secret)
{
    if (permit->output) {
        request->name = permit->output;
        request->max_bytes = permit->max_bytes;
    }
    if (task_of_output(request->name) <= 0)
        return "the file's name is not that of an output of this project";
    if (request->size_query)
        return NULL;
    if (permit->output
            ? !moved_certificate_matches(permit, request->token)
            : !upload_token_matches(secret, request->name, request->max_bytes, request->token))
        return "the upload token (xml_signature) is not the one for this file";
    if (request->bytes > request->max_bytes)
        return arena_printf(arena, "the file has %" PRId64 " bytes; the limit is %" PRId64,
                            request->bytes, request->max_bytes);
    return NULL;
}

static struct upload_answer retry_after(struct arena *arena, const GError *error)
{
    if (error_is(error, ERROR_SYSTEM))
        g_warning("%s", error->message);
    return (struct upload_answer){.status = UPLOAD_RETRY,
                                  .message = arena_text(arena, error->message)};
}

static struct upload_answer serve(struct arena *arena, struct sender *sender, const char *secret)
{
    g_autoptr(GError) error = NULL;
    struct upload_request request;
    struct moved_permit permit = {0};

    if (!upload_parse(arena, read_header(arena, sender), &request, &error) ||
        (task_of_output(request.name) <= 0 &&
         !moved_permit_read(arena, request.name, &permit, &error)))
        return retry_after(arena, error);
    const char *refusal = refusal_of(arena, &request, &permit, secret);
    if (refusal)
        return (struct upload_answer){.status = UPLOAD_REFUSED, .message = refusal};

    struct upload_answer answer = {.status = UPLOAD_OK, .has_size = request.size_query};
    struct upload_source source = {read_body, sender};
    sender->earns_time = !request.size_query;
    if (permit.output && !request.size_query && !store_reopen_moved(arena, request.name, &error))
        return retry_after(arena, error);
    bool done = request.size_query
                    ? store_held_bytes(arena, request.name, &answer.held_bytes, &error)
                    : store_receive(arena, &request, source, &error);
    return done ? answer : retry_after(arena, error);
}

void upload_handle(FCGX_Request *request, void *secret)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GString) xml = g_string_new(NULL);
    struct sender sender = {.in = request->in, .start_us = g_get_monotonic_time()};
    struct timeval silence = {.tv_sec = SILENCE_SECONDS};
    GList link = {.data = &request->ipcFd};

    setsockopt(request->ipcFd, SOL_SOCKET, SO_RCVTIMEO, &silence, sizeof silence);
    add_sender(&link);
    struct upload_answer answer = serve(arena, &sender, secret);
    sender.earns_time = false;
    skip_rest(&sender);
    remove_sender(&link);
    upload_write_answer(&answer, xml);
    crash_point("before-upload-reply");
    fastcgi_answer(request, (struct span){xml->str, xml->len});
}
