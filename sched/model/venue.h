/* A venue names one set of a volunteer's preferences, such as "home". "" is none. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define VENUE_MAX_BYTES 63
#define VENUE_RULE "up to " G_STRINGIFY(VENUE_MAX_BYTES) " letters, digits, _ and -"

static inline bool venue_is_name(const char *text)
{
    size_t length = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-");

    return !text[length] && length <= VENUE_MAX_BYTES;
}
