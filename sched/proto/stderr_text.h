/* A result's stored stderr, as the app wrote it. */
#pragma once

#include "base/text.h"

/* Undoes the client's wrapping and its escapes, and makes the rest safe for a terminal.
 * The caller frees the result. */
char *stderr_text(struct span stored);
