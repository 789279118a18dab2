/* Whether this node can serve. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

#define HEALTH_PARTS 5

struct health {
    bool up; /* all are */
    struct {
        const char *name;
        bool up;
    } parts[HEALTH_PARTS];
};

/* As of the last second or so. It waits briefly for parts that do not answer. */
struct health health_check(struct arena *arena);
