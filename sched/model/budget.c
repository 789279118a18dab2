#include "model/budget.h"

#include <math.h>

/* The format's number, then the load in thousandths of a CPU, low byte first. */
#define FORMAT 0
#define BYTES 5

void budget_encode(const struct budget *budget, GString *bytes)
{
    uint32_t load = GUINT32_TO_LE((uint32_t)lround(budget->load * 1000));

    if (!load)
        return;
    g_string_append_c(bytes, FORMAT);
    g_string_append_len(bytes, (const char *)&load, sizeof load);
}

void budget_decode(struct span bytes, struct budget *budget_r)
{
    uint32_t load = 0;

    if (bytes.length == BYTES && bytes.bytes[0] == FORMAT)
        memcpy(&load, bytes.bytes + 1, sizeof load);
    budget_r->load = GUINT32_FROM_LE(load) / 1000.0;
}
