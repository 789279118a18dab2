/* "Did you mean...?" for a misspelt word. */
#pragma once

#include <stddef.h>

/* Start with {.word = WORD}, and offer each right spelling. */
struct suggestion {
    const char *word;
    const char *best; /* NULL while nothing is near enough to be a slip of the hand */
    size_t edits;
};

void suggestion_offer(struct suggestion *suggestion, const char *spelling);
