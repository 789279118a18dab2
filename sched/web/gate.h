/* Lets a fixed number of threads through at once. Others wait, but only while the line moves. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Set the first three, and leave the rest zero. */
struct gate {
    int seats;
    int max_waiting;
    int patience_seconds; /* since the last thread got through */

    GMutex lock;
    GCond freed;
    int seated, waiting;
    gint64 last_entry_us;
};

/* Returns false if the line is full or stuck. Otherwise call gate_leave. */
bool gate_enter(struct gate *gate);
void gate_leave(struct gate *gate);
