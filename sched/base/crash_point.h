/* Named points at which a crash would matter. They do nothing unless a test has preloaded a library
 * that defines the hook. */
#pragma once

extern void tender_crash_hook(const char *point) __attribute__((weak));

static inline void crash_point(const char *point)
{
    if (tender_crash_hook)
        tender_crash_hook(point);
}
