#include "feeder/supply.h"

/* The most rows in one read, which bounds its memory and how long schedulers wait for it. */
#define READ_MAX_JOBS 1024

/* One queue, and how far it has been read. */
struct feed {
    struct queue_row queue;
    int64_t cursor; /* the last task id read */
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

struct supply *supply_new(const struct lane_key *key)
{
    struct supply *supply = g_new0(struct supply, 1);

    supply->key = *key;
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

static void rewind_feed(struct feed *feed)
{
    feed->cursor = 0;
    feed->at_end = feed->skipped = false;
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
    rewind_feed(feed);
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
}

static void sweep(struct supply *supply, struct window *window)
{
    window_sweep(window, supply->lane, &(struct window_sweep){keep_job, job_left, supply});
}

#define EACH_FEED(node, supply)                                                                    \
    for (GTreeNode *node = g_tree_node_first((supply)->feeds); node; node = g_tree_node_next(node))

static void rewind_skipped(struct supply *supply)
{
    EACH_FEED (node, supply)
        if (((struct feed *)g_tree_node_value(node))->skipped)
            rewind_feed(g_tree_node_value(node));
}

void supply_evict(struct supply *supply, struct window *window, bool skip)
{
    supply->evicting = true;
    sweep(supply, window);
    supply->evicting = false;
    supply->changed = true;
    if (!skip)
        rewind_skipped(supply);
}

static size_t cells_in_use(const struct supply *supply)
{
    return window_lane_activity(supply->lane).cells;
}

/* Reads once. Sets *full_r if the lane or the window has no room for more. */
static bool read_feed(struct supply *supply, struct feed *feed, struct db *db,
                      struct window *window, size_t cells, bool *full_r, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    size_t room = (cells - cells_in_use(supply)) / supply->cells_per_job + 1;
    size_t limit = MIN(room + (feed->cursor ? 0 : feed->in_window), READ_MAX_JOBS);
    ReadyJobs jobs;

    if (!db_feed_jobs(db, &feed->queue, feed->cursor, (int)limit, arena, &jobs, error))
        return false;
    LIST_EACH (job, jobs) {
        int64_t task_id = job->brief.task_id;

        if (!g_hash_table_contains(supply->in_window, &task_id)) {
            size_t before = cells_in_use(supply);

            *full_r =
                before >= cells || !window_add(window, supply->lane, &job->brief, &job->text, feed);
            if (*full_r)
                return true;
            supply->cells_per_job = cells_in_use(supply) - before;
            g_hash_table_add(supply->in_window, g_memdup2(&task_id, sizeof task_id));
            feed->in_window++;
        }
        feed->cursor = task_id;
    }
    feed->at_end = jobs.count < limit;
    *full_r = cells_in_use(supply) >= cells;
    return true;
}

/* Sets *more_r if it stopped for want of room. */
static bool fill(struct supply *supply, struct db *db, struct window *window, size_t cells,
                 bool *more_r, GError **error)
{
    bool full = cells_in_use(supply) >= cells;

    *more_r = false;
    EACH_FEED (node, supply) {
        struct feed *feed = g_tree_node_value(node);

        while (!feed->removed && !feed->at_end) {
            *more_r = full;
            if (full)
                return true;
            if (!read_feed(supply, feed, db, window, cells, &full, error))
                return false;
        }
    }
    return true;
}

static void forget_spent_feeds(struct supply *supply)
{
    g_autoptr(GPtrArray) spent = g_ptr_array_new();

    EACH_FEED (node, supply) {
        struct feed *feed = g_tree_node_value(node);

        if (feed->in_window == 0 && (feed->removed || (feed->at_end && !feed->skipped)))
            g_ptr_array_add(spent, &feed->queue.id);
    }
    for (guint i = 0; i < spent->len; i++)
        g_tree_remove(supply->feeds, spent->pdata[i]);
}

bool supply_tend(struct supply *supply, struct db *db, struct window *window, size_t cells,
                 GError **error)
{
    bool more;

    sweep(supply, window);
    cells += window_lane_activity(supply->lane).jobs_claimed * supply->cells_per_job;
    bool filled = fill(supply, db, window, cells, &more, error);
    if (filled && !more) {
        rewind_skipped(supply);
        filled = fill(supply, db, window, cells, &more, error);
    }
    forget_spent_feeds(supply);
    /* No scheduler should wait for a lane that cannot be filled just now. */
    bool stalled = !filled || (more && window_lane_activity(supply->lane).jobs_on_offer == 0);
    window_offer(supply->lane, more && !stalled);
    supply->changed = stalled;
    return filled;
}

bool supply_is_drained(const struct supply *supply)
{
    return g_tree_nnodes(supply->feeds) == 0;
}
