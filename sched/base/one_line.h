/* Whether text is valid UTF-8 with no control character, and so safe to show on one line. */
#pragma once

#include "base/text.h"

static inline bool text_is_one_line(const char *text)
{
    g_autofree char *printable = text_printable(span_of(text), false);

    return g_str_equal(text, printable);
}
