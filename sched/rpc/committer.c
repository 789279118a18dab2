#include "rpc/committer.h"

#include "base/service.h"

#include <semaphore.h>

#define DB_LOCK_SECONDS 3
#define DB_ANSWER_SECONDS 20
/* When requests pause for this long, their fair-share charges are stored. */
#define LULL_MICROSECONDS 50000

struct ticket {
    struct call *call;
    sem_t served;
};

struct committer {
    struct db *db;
    struct desk *desk;
    GThread *thread;
    struct trouble trouble;
    GMutex lock; /* for the rest */
    GCond called;
    GPtrArray *waiting;
    bool stopping;
};

static bool names_host(const GPtrArray *calls, int64_t host_id)
{
    for (guint i = 0; host_id && i < calls->len; i++)
        if (((struct call *)calls->pdata[i])->request->host_id == host_id)
            return true;
    return false;
}

/* Takes the waiting tickets, but leaves a host's second request for the next round. Returns false
 * when it is time to stop. May return with none, if there are charges to store. */
static bool take_tickets(struct committer *committer, GPtrArray *tickets, GPtrArray *calls)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&committer->lock);
    GPtrArray *waiting = committer->waiting;
    int64_t lull_us = g_get_monotonic_time() + LULL_MICROSECONDS;
    guint left = 0;

    while (waiting->len == 0 && !committer->stopping) {
        if (!committer->desk->unsaved_charges || committer->trouble.message_hash)
            g_cond_wait(&committer->called, &committer->lock);
        else if (!g_cond_wait_until(&committer->called, &committer->lock, lull_us))
            break;
    }
    for (guint i = 0; i < waiting->len; i++) {
        struct ticket *ticket = waiting->pdata[i];

        if (names_host(calls, ticket->call->request->host_id)) {
            waiting->pdata[left++] = ticket;
        } else {
            g_ptr_array_add(tickets, ticket);
            g_ptr_array_add(calls, ticket->call);
        }
    }
    g_ptr_array_set_size(waiting, (int)left);
    return !committer->stopping;
}

static void save_charges(struct committer *committer)
{
    g_autoptr(GError) error = NULL;

    if (committer->desk->unsaved_charges && !desk_sync_shares(committer->desk, &error)) {
        db_rollback(committer->db);
        service_note_trouble(&committer->trouble, error);
    }
}

static void serve_tickets(struct committer *committer, const GPtrArray *tickets,
                          const GPtrArray *calls)
{
    const GError *error = NULL;

    round_serve(committer->desk, (struct call *const *)calls->pdata, calls->len);
    for (guint i = 0; i < calls->len && !error; i++)
        error = ((struct call *)calls->pdata[i])->error;
    service_note_trouble(&committer->trouble, error);
    for (guint i = 0; i < tickets->len; i++)
        sem_post(&((struct ticket *)tickets->pdata[i])->served);
}

static void *run(void *data)
{
    struct committer *committer = data;
    g_autoptr(GPtrArray) tickets = g_ptr_array_new();
    g_autoptr(GPtrArray) calls = g_ptr_array_new();

    while (take_tickets(committer, tickets, calls)) {
        if (tickets->len > 0)
            serve_tickets(committer, tickets, calls);
        else
            save_charges(committer);
        g_ptr_array_set_size(tickets, 0);
        g_ptr_array_set_size(calls, 0);
    }
    save_charges(committer);
    return NULL;
}

struct committer *committer_start(const struct settings *settings)
{
    struct committer *committer = g_new0(struct committer, 1);

    committer->db = db_new(settings, ".");
    db_set_patience(committer->db, DB_LOCK_SECONDS, DB_ANSWER_SECONDS);
    committer->desk = desk_new(committer->db, ".", false);
    committer->waiting = g_ptr_array_new();
    committer->thread = service_thread("committer", run, committer);
    return committer;
}

void committer_stop(struct committer *committer)
{
    g_mutex_lock(&committer->lock);
    committer->stopping = true;
    g_cond_signal(&committer->called);
    g_mutex_unlock(&committer->lock);
    g_thread_join(committer->thread);
    g_ptr_array_unref(committer->waiting);
    desk_free(committer->desk);
    db_free(committer->db);
    g_free(committer);
}

void committer_serve(struct committer *committer, struct call *call)
{
    struct ticket ticket = {.call = call};

    sem_init(&ticket.served, 0, 0);
    g_mutex_lock(&committer->lock);
    g_ptr_array_add(committer->waiting, &ticket);
    bool first = committer->waiting->len == 1;
    g_mutex_unlock(&committer->lock);
    if (first)
        g_cond_signal(&committer->called);
    while (sem_wait(&ticket.served) != 0)
        continue;
    sem_destroy(&ticket.served);
}
