#include "base/suggest.h"

#include <glib.h>
#include <stdbool.h>

#define LONGEST_WORD 64

/* The fewest insertions, deletions and replacements that turn a into b. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t row[LONGEST_WORD + 1], length = strlen(b);

    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *a; a++) {
        size_t diagonal = row[0]++;

        for (size_t i = 1; i <= length; i++) {
            size_t replaced = diagonal + (g_ascii_tolower(*a) != g_ascii_tolower(b[i - 1]));

            diagonal = row[i];
            row[i] = MIN(replaced, MIN(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

void suggestion_offer(struct suggestion *suggestion, const char *known)
{
    const char *typed = suggestion->typed;

    if (strlen(typed) > LONGEST_WORD || strlen(known) > LONGEST_WORD)
        return;
    size_t distance = edit_distance(typed, known);
    bool near = distance <= MAX(2, strlen(known) / 4) && distance < strlen(known);

    if ((near || (strlen(typed) >= 3 && strstr(known, typed))) &&
        (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = known;
        suggestion->distance = distance;
    }
}
