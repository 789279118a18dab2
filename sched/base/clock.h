/* The wall clock. Policy never reads it: services pass the time in. */
#pragma once

#include <glib.h>
#include <stdint.h>

static inline int64_t clock_now(void)
{
    return g_get_real_time() / G_USEC_PER_SEC;
}
