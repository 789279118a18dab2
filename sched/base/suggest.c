#include "base/suggest.h"

#include <glib.h>

#define MAX_WORD_BYTES 64

/* Levenshtein's distance, without regard to letter case. */
static size_t edits_between(const char *word, const char *spelling)
{
    size_t row[MAX_WORD_BYTES + 1], length = strlen(word);

    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *spelling; spelling++) {
        size_t diagonal = row[0]++;

        for (size_t i = 1; i <= length; i++) {
            size_t changed =
                diagonal + (g_ascii_tolower(word[i - 1]) != g_ascii_tolower(*spelling));

            diagonal = row[i];
            row[i] = MIN(changed, MIN(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

void suggestion_offer(struct suggestion *suggestion, const char *spelling)
{
    if (strlen(suggestion->word) > MAX_WORD_BYTES)
        return;
    size_t edits = edits_between(suggestion->word, spelling);

    if (edits <= strlen(spelling) / 3 && (!suggestion->best || edits < suggestion->edits)) {
        suggestion->best = spelling;
        suggestion->edits = edits;
    }
}
