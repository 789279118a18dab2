/* "Did you mean": the known word that is nearest to a mistyped one. */
#pragma once

#include <stddef.h>

/* Start from {.typed = word} and offer every known word. best stays NULL if none is near. */
struct suggestion {
    const char *typed;
    const char *best;
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *known);
