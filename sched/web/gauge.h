/* Figures that are too costly, or too likely to hang, for a request to work out itself.
 *
 * A gauge is measured on a thread and a connection of its own, by one thread at a time, and then
 * rests. So its cost is bounded however often it is asked for. A request waits briefly for a new
 * reading, and otherwise makes do with the last. */
#pragma once

#include "report/inquiry.h"

struct reading {
    struct arena *arena;
    const void *value; /* in arena, and never changed */
    int64_t time;
    double rest_seconds; /* the gauge rests this long afterwards, and at least a second */
};

struct gauge {
    const char *name; /* for the log */
    /* Sets the reading's value and rest_seconds. */
    bool (*measure)(const struct inquiry *inquiry, struct reading *reading, GError **error);
    bool needs_catalog;
    int wait_ms; /* from the start of a measurement */

    /* The rest is gauge.c's. */
    struct reading *last;
    bool busy, failed;
    gint64 start_us, due_us;
};

struct glance {
    const void *value; /* NULL if there has been no reading yet */
    int64_t time;
    bool current; /* false if a newer reading has failed, or is late */
};

/* The value lasts as long as arena. */
struct glance gauge_read(struct gauge *gauge, struct arena *arena);

/* Its two halves, for waiting on several gauges at once. */
void gauge_prod(struct gauge *gauge);
struct glance gauge_await(struct gauge *gauge, struct arena *arena);

/* Before the first read; the settings must outlast gauges_stop. `steady` is also measured
 * unasked, whenever a minute begins and it has rested. */
void gauges_start(const struct settings *settings, struct gauge *steady);

/* After the last read. Ends the process if a measurement will not end. */
void gauges_stop(void);
