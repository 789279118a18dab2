/* The life cycle's list of jobs to look at. */
#pragma once

#include "db/ids.h"
#include "model/task.h"

struct event {
    int64_t due;
    enum event_kind kind;
    int64_t task_id;
};

typedef LIST(struct event) Events;

/* What there is to do now, found with one round trip and no scan. */
struct agenda {
    int64_t catalog_generation;
    Ids apps; /* with events that are due */
    bool deadlines, orders;
};

bool db_agenda_read(struct db *db, struct arena *arena, int64_t now, struct agenda *agenda_r,
                    GError **error);

/* An app's first events that are due. They are not locked. */
bool db_events_read(struct db *db, struct arena *arena, int64_t app_id, int64_t now, int limit,
                    Events *events_r, GError **error);

/* Queues the deletes. It is quickest with events in the order in which they were read. */
void db_events_delete(struct db *db, int64_t app_id, Events events);

/* Queues the inserts. */
void db_events_add(struct db *db, int64_t app_id, Events events);
