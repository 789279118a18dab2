/* The names by which clients say what programs they run. */
#pragma once

#include <stdbool.h>

/* Those of the stock clients. Ends in NULL. */
extern const char *const common_platforms[];

bool platform_is_64_bit(const char *platform);
