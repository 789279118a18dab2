/* What the libFuzzer targets share. Each asserts what its reader's header promises. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/text.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A reader takes its input, or says why not, in a message that begins like this. */
static inline void assert_taken_or_explained(bool taken, const GError *error, const char *start)
{
    g_assert_true(taken == !error);
    if (error)
        g_assert_true(error_is(error, ERROR_INPUT) && strlen(error->message) > strlen(start) &&
                      g_str_has_prefix(error->message, start));
}

static inline void assert_amount(double value)
{
    g_assert_true(value >= 0 && value <= G_MAXDOUBLE);
}
