/* Pacing a loop that waits a short while for another process to start or stop. */
#pragma once

#include <glib.h>
#include <stdbool.h>

struct patience {
    gint64 ends_at;
};

static inline struct patience patience_of(int seconds)
{
    return (struct patience){g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND};
}

/* Sleeps for a moment. Returns whether any time is left. */
static inline bool patience_pause(struct patience patience)
{
    g_usleep(5 * G_TIME_SPAN_MILLISECOND);
    return g_get_monotonic_time() < patience.ends_at;
}
