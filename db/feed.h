/* What the feeder reads. */
#pragma once

#include "db/db.h"
#include "model/lane.h"

struct queue_row {
    int64_t id, batch_id;
    struct lane_key key;
    double max_turnaround;
    bool active;     /* its batch is neither paused nor cancelled */
    bool replicated; /* its jobs may have rows in `replica` */
};

typedef LIST(struct queue_row) QueueRows;

/* The queues that changed after a generation or, for generation 0, all that hold copies. */
bool db_feed_queues(struct db *db, int64_t generation, struct arena *arena, QueueRows *queues_r,
                    GError **error);

struct ready_job {
    struct job_brief brief;
    struct job_text text;
};

typedef LIST(struct ready_job) ReadyJobs;

/* The copies in a queue whose task ids lie between these two. */
struct stretch {
    int64_t after, before;
};

/* The first copies in a stretch, in order; or with backwards its last, the very last first. */
bool db_feed_jobs(struct db *db, const struct queue_row *queue, struct stretch stretch,
                  bool backwards, int limit, struct arena *arena, ReadyJobs *jobs_r,
                  GError **error);
