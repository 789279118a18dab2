#include "feeder/supply.h"

#include "db/lease.h"

/* The most rows in one read, which bounds its memory and how long schedulers wait for it. */
#define READ_MAX_JOBS 1024
/* A lane leases twice what it has issued in this round and the last, or this many. */
#define LEASE_MIN_JOBS 64

/* One queue, and how far it has been read. */
struct feed {
    struct queue_row queue;
    int64_t cursor;        /* the last task id read */
    int64_t origin;        /* where a rotation left the cursor, and a new deal starts */
    int64_t borrow_before; /* 0, or where to read back from for rows that leases kept from us */
    size_t in_window;
    bool at_end;
    bool skipped; /* rows before the cursor were evicted */
    bool removed;
};

static int compare_queue_ids(const void *left, const void *right, void *data G_GNUC_UNUSED)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;

    return (a > b) - (a < b);
}

struct supply *supply_new(const struct lane_key *key, struct company *company)
{
    struct supply *supply = g_new0(struct supply, 1);

    supply->key = *key;
    supply->company = company;
    supply->feeds = g_tree_new_full(compare_queue_ids, NULL, NULL, g_free);
    supply->in_window = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    supply->cells_per_job = 1;
    return supply;
}

void supply_free(struct supply *supply)
{
    g_tree_unref(supply->feeds);
    g_hash_table_unref(supply->in_window);
    g_free(supply);
}

static void restart_feed(struct feed *feed, int64_t origin)
{
    feed->cursor = feed->origin = origin;
    feed->borrow_before = 0;
    feed->at_end = false;
    feed->skipped = origin > 0;
}

void supply_add_queue(struct supply *supply, const struct queue_row *queue)
{
    struct feed *feed = g_tree_lookup(supply->feeds, &queue->id);

    if (!feed) {
        feed = g_new0(struct feed, 1);
        feed->queue.id = queue->id;
        g_tree_insert(supply->feeds, &feed->queue.id, feed);
    }
    feed->queue = *queue;
    feed->removed = false;
    restart_feed(feed, 0);
    supply->changed = true;
}

void supply_remove_queue(struct supply *supply, int64_t queue_id)
{
    struct feed *feed = g_tree_lookup(supply->feeds, &queue_id);

    if (feed)
        feed->removed = supply->changed = true;
}

static bool keep_job(void *feed, void *supply)
{
    return !((struct feed *)feed)->removed && !((struct supply *)supply)->evicting;
}

static void job_left(void *tag, int64_t task_id, bool taken, void *context)
{
    struct supply *supply = context;
    struct feed *feed = tag;

    g_hash_table_remove(supply->in_window, &task_id);
    feed->in_window--;
    feed->skipped |= !taken;
    supply->taken_from |= taken;
    supply->issued += taken;
}

static void sweep(struct supply *supply, struct window *window)
{
    size_t issued = supply->issued;

    window_sweep(window, supply->lane, &(struct window_sweep){keep_job, job_left, supply});
    if (supply->issued > issued)
        company_note_issue(supply->company, &supply->key);
}

#define EACH_FEED(node, supply)                                                                    \
    for (GTreeNode *node = g_tree_node_first((supply)->feeds); node; node = g_tree_node_next(node))

static void rewind_skipped(struct supply *supply)
{
    EACH_FEED (node, supply)
        if (((struct feed *)g_tree_node_value(node))->skipped)
            restart_feed(g_tree_node_value(node), 0);
}

static void empty_lane(struct supply *supply, struct window *window)
{
    window_offer(supply->lane, true); /* so that schedulers wait for what comes next */
    supply->evicting = true;
    sweep(supply, window);
    supply->evicting = false;
    supply->changed = true;
}

void supply_evict(struct supply *supply, struct window *window, bool skip)
{
    empty_lane(supply, window);
    if (!skip)
        rewind_skipped(supply);
    EACH_FEED (node, supply) {
        struct feed *feed = g_tree_node_value(node);

        feed->origin = skip ? feed->cursor : feed->origin;
    }
}

void supply_begin_round(struct supply *supply)
{
    supply->issued_before = supply->issued;
    supply->issued = 0;
    supply->leasing = false;
    if (company_wants_deal(supply->company, &supply->key))
        supply->to_deal = supply->changed = true;
}

/* Other nodes may have issued or leased what is on offer, and let go of rows behind the cursor. */
static void deal_if_due(struct supply *supply, struct window *window)
{
    bool leasing =
        company_feeder_id(supply->company) && company_is_busy_here(supply->company, &supply->key);

    if (supply->to_deal || (leasing && !supply->leasing)) {
        empty_lane(supply, window);
        EACH_FEED (node, supply) {
            struct feed *feed = g_tree_node_value(node);

            restart_feed(feed, feed->origin);
        }
    }
    supply->to_deal = false;
    supply->leasing = leasing;
}

static size_t cells_in_use(const struct supply *supply)
{
    return window_lane_activity(supply->lane).cells;
}

/* One filling of a lane. */
struct refill {
    struct supply *supply;
    struct db *db;
    struct window *window;
    size_t cells;
    bool full; /* the lane or the window has no room for more */
    bool more; /* it stopped for want of room */
};

static int read_limit(const struct refill *refill, size_t duplicates)
{
    size_t room = (refill->cells - cells_in_use(refill->supply)) / refill->supply->cells_per_job;

    return (int)MIN(room + 1 + duplicates, READ_MAX_JOBS);
}

/* Moves *cursor over each job that is then in the window. Returns whether that was all of them. */
static bool offer(struct refill *refill, struct feed *feed, ReadyJobs jobs, int64_t *cursor)
{
    struct supply *supply = refill->supply;

    LIST_EACH (job, jobs) {
        int64_t task_id = job->brief.task_id;

        if (!g_hash_table_contains(supply->in_window, &task_id)) {
            size_t before = cells_in_use(supply);

            refill->full = before >= refill->cells ||
                           !window_add(refill->window, supply->lane, &job->brief, &job->text, feed);
            if (refill->full)
                return false;
            supply->cells_per_job = cells_in_use(supply) - before;
            g_hash_table_add(supply->in_window, g_memdup2(&task_id, sizeof task_id));
            feed->in_window++;
        }
        *cursor = task_id;
    }
    refill->full = cells_in_use(supply) >= refill->cells;
    return true;
}

static bool keep_clear_of_others(const struct refill *refill, const struct feed *feed, int limit,
                                 struct stretch *stretch, GError **error)
{
    int64_t feeder_id = company_feeder_id(refill->supply->company);

    if (refill->supply->leasing)
        return db_lease_take(refill->db, feeder_id, feed->queue.id, limit, stretch, error);
    return !feeder_id || db_lease_avoid(refill->db, feeder_id, feed->queue.id, stretch, error);
}

/* In company the cursor has passed over rows, so only an empty queue is done with. */
static bool reach_end(const struct refill *refill, struct feed *feed, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    ReadyJobs last = {0};

    if (company_feeder_id(refill->supply->company) &&
        !db_feed_jobs(refill->db, &feed->queue, (struct stretch){0, INT64_MAX}, true, 1, arena,
                      &last, error))
        return false;
    feed->borrow_before = last.count ? INT64_MAX : 0;
    feed->at_end = true;
    return true;
}

static bool read_on(struct refill *refill, struct feed *feed, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    int limit = read_limit(refill, feed->cursor ? 0 : feed->in_window);
    struct stretch stretch = {feed->cursor, INT64_MAX};
    ReadyJobs jobs;

    if (!keep_clear_of_others(refill, feed, limit, &stretch, error) ||
        !db_feed_jobs(refill->db, &feed->queue, stretch, false, limit, arena, &jobs, error))
        return false;
    if (!offer(refill, feed, jobs, &feed->cursor) || jobs.count == (size_t)limit)
        return true;
    if (stretch.before == INT64_MAX)
        return reach_end(refill, feed, error);
    feed->cursor = stretch.before - 1;
    return true;
}

static bool borrow(struct refill *refill, struct feed *feed, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    int limit = read_limit(refill, feed->borrow_before == INT64_MAX ? feed->in_window : 0);
    ReadyJobs jobs;

    if (!db_feed_jobs(refill->db, &feed->queue, (struct stretch){0, feed->borrow_before}, true,
                      limit, arena, &jobs, error))
        return false;
    if (offer(refill, feed, jobs, &feed->borrow_before) && jobs.count < (size_t)limit)
        feed->borrow_before = 0;
    return true;
}

static bool fill(struct refill *refill, bool borrowing, GError **error)
{
    EACH_FEED (node, refill->supply) {
        struct feed *feed = g_tree_node_value(node);

        while (!feed->removed && (borrowing ? feed->borrow_before != 0 : !feed->at_end)) {
            refill->more = refill->full;
            if (refill->more)
                return true;
            if (!(borrowing ? borrow : read_on)(refill, feed, error))
                return false;
        }
    }
    return true;
}

/* With the rest of each queue, then what was evicted, and last what others have leased. */
static bool fill_lane(struct refill *refill, GError **error)
{
    refill->full = cells_in_use(refill->supply) >= refill->cells;
    if (!fill(refill, false, error))
        return false;
    if (refill->more)
        return true;
    rewind_skipped(refill->supply);
    return fill(refill, false, error) && (refill->more || fill(refill, true, error));
}

static void forget_spent_feeds(struct supply *supply)
{
    g_autoptr(GPtrArray) spent = g_ptr_array_new();

    EACH_FEED (node, supply) {
        struct feed *feed = g_tree_node_value(node);
        bool all_read = feed->at_end && !feed->skipped && !feed->borrow_before;

        if (feed->in_window == 0 && (feed->removed || all_read))
            g_ptr_array_add(spent, &feed->queue.id);
    }
    for (guint i = 0; i < spent->len; i++)
        g_tree_remove(supply->feeds, spent->pdata[i]);
}

bool supply_tend(struct supply *supply, struct db *db, struct window *window, size_t cells,
                 GError **error)
{
    struct refill refill = {supply, db, window, .cells = cells};

    sweep(supply, window);
    deal_if_due(supply, window);
    if (supply->leasing) {
        size_t jobs = MAX(LEASE_MIN_JOBS, 2 * (supply->issued + supply->issued_before));

        refill.cells = MIN(cells, jobs * supply->cells_per_job);
    }
    refill.cells += window_lane_activity(supply->lane).jobs_claimed * supply->cells_per_job;
    bool filled = fill_lane(&refill, error);

    forget_spent_feeds(supply);
    /* No scheduler should wait for a lane that cannot be filled just now. */
    bool stalled =
        !filled || (refill.more && window_lane_activity(supply->lane).jobs_on_offer == 0);
    window_offer(supply->lane, refill.more && !stalled);
    supply->changed = stalled;
    return filled;
}

bool supply_is_drained(const struct supply *supply)
{
    return g_tree_nnodes(supply->feeds) == 0;
}
