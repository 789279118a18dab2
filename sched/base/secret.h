/* Making keys and tokens that cannot be guessed, and comparing them. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

bool secret_fill(void *bytes_r, size_t length, GError **error);

/* So many random bytes, as twice as many hex digits in lower case. */
bool secret_make(struct arena *arena, size_t bytes, const char **hex_r, GError **error);

/* Its time can give away the length of the secret, but nothing of its text. */
bool secret_equal(const char *given, const char *secret);
