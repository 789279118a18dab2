#include "model/refusal.h"

#include "base/text.h"

#include <math.h>

static const char *quantity(struct arena *arena, enum refusal_unit unit, double value)
{
    int whole = (int)fmin(value, G_MAXINT);

    switch (unit) {
    case UNIT_BYTES:
        return arena_text(arena, text_bytes(value).text);
    case UNIT_SECONDS:
        return arena_text(arena, text_seconds(value).text);
    case UNIT_FLOPS:
        return arena_printf(arena, "%.6g GFLOPS", value / 1e9);
    case UNIT_VERSION_2:
        return arena_printf(arena, "%d.%d", whole / 100, whole % 100);
    case UNIT_VERSION_3:
        return arena_printf(arena, "%d.%d.%d", whole / 10000, whole / 100 % 100, whole % 100);
    case UNIT_DRIVER:
        return arena_printf(arena, "%d.%02d", whole / 100, whole % 100);
    case UNIT_CUDA:
        return arena_printf(arena, "%d.%d", whole / 1000, whole % 1000 / 10);
    case UNIT_NUMBER:
        break;
    }
    return arena_printf(arena, "%.12g", value);
}

const char *refusal_text(struct arena *arena, const struct refusal *refusal)
{
    enum refusal_kind kind = refusal->kind;

    if (kind == REFUSAL_STATED || kind == REFUSAL_MISSING)
        return arena_printf(arena, "%s%s%s%s", kind == REFUSAL_MISSING ? "needs " : "",
                            refusal->subject, refusal->detail ? " " : "",
                            refusal->detail ? refusal->detail : "");

    const char *limit = quantity(arena, refusal->unit, refusal->limit);
    const char *actual = quantity(arena, refusal->unit, refusal->actual);

    if (kind == REFUSAL_OVER)
        return arena_printf(arena, "%s %s; the limit is %s", refusal->subject, actual, limit);
    return arena_printf(arena, "needs %s of at %s %s; this computer has %s", refusal->subject,
                        kind == REFUSAL_TOO_LOW ? "least" : "most", limit, actual);
}
