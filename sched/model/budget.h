/* What is known of the CPU that one GPU app version needs on one host. */
#pragma once

#include "base/text.h"

struct budget {
    double load; /* CPUs that one task uses when it is not starved */
};

/* The stored form. A budget of all zeroes is stored as no bytes; bytes that cannot be read give
 * such a budget. */
void budget_encode(const struct budget *budget, GString *bytes);
void budget_decode(struct span bytes, struct budget *budget_r);
