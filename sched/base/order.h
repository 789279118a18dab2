/* Sorting. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static inline int compare_int64(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

/* For whole numbers, and for structs that begin with the one to sort by. */
static inline int compare_leading_int64(const void *a, const void *b)
{
    return compare_int64(*(const int64_t *)a, *(const int64_t *)b);
}

/* For an array of strings. */
static inline int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Sorts a LIST of base/arena.h. */
#define LIST_SORT(list, compare)                                                                   \
    ((list).count ? qsort((list).items, (list).count, sizeof *(list).items, compare) : (void)0)
