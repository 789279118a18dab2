#include "web/gate.h"

bool gate_enter(struct gate *gate)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&gate->lock);

    while (gate->seated == gate->seats) {
        gint64 stuck_us = gate->last_entry_us + gate->patience_seconds * G_TIME_SPAN_SECOND;

        if (gate->waiting == gate->max_waiting || g_get_monotonic_time() >= stuck_us)
            return false;
        gate->waiting++;
        g_cond_wait_until(&gate->freed, &gate->lock, stuck_us);
        gate->waiting--;
    }
    gate->seated++;
    gate->last_entry_us = g_get_monotonic_time();
    return true;
}

void gate_leave(struct gate *gate)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&gate->lock);

    gate->seated--;
    g_cond_signal(&gate->freed);
}
