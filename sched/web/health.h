/* Whether this node can serve. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

#define HEALTH_PARTS 5
#define HEALTH_WAIT_MS 1500

struct health {
    bool up; /* all are */
    struct {
        const char *name;
        bool up;
    } parts[HEALTH_PARTS];
};

/* As of the last second or so. A part that takes over HEALTH_WAIT_MS to answer is down. */
struct health health_check(struct arena *arena);
