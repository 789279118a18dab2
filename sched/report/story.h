/* One GPU version's CPU budget on one host, in plain words for the host's owner. */
#pragma once

#include "policy/budget_booking.h"

enum story_tone {
    TONE_OPEN, /* not known */
    TONE_GOOD,
    TONE_DOUBT,
    TONE_BAD,
};

/* Whole sentences, in the visit's arena. */
struct story {
    double ncpus; /* what the tasks book now */
    int cores;    /* that this keeps free */
    enum story_tone tone;
    const char *answer, *grounds; /* to "is my GPU starved?" */
    const char *meaning;          /* of ncpus */
    const char *decision;         /* who set it, and why */
};

struct story story_of(const struct visit *visit, const struct version *version,
                      const struct gpu *gpu, const struct budget *budget);

/* "no core", "1 core" or "2 cores". */
const char *story_cores(struct arena *arena, int cores);
