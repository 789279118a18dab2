/* Why a version or a job was not sent, as data. Strings are constants or outlive the request. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

/* In the order of the checks. Of several refusals, the one that got furthest is the deciding one.
 */
enum refusal_stage {
    STAGE_NONE,
    STAGE_NO_VERSION, /* the project has none for the kind of processor */
    STAGE_PLATFORM,
    STAGE_RESOURCE, /* the host lacks the kind of processor altogether */
    STAGE_PREFERENCE,
    STAGE_PLAN_CLASS,
    STAGE_QUEUE,
    STAGE_JOB,
    STAGE_LIMIT,
};

enum refusal_kind {
    REFUSAL_STATED,   /* "SUBJECT DETAIL" */
    REFUSAL_MISSING,  /* "needs SUBJECT DETAIL" */
    REFUSAL_TOO_LOW,  /* "needs SUBJECT of at least LIMIT; this computer has ACTUAL" */
    REFUSAL_TOO_HIGH, /* "needs SUBJECT of at most LIMIT; this computer has ACTUAL" */
    REFUSAL_OVER,     /* "SUBJECT ACTUAL; the limit is LIMIT" */
};

enum refusal_unit {
    UNIT_NUMBER,
    UNIT_BYTES,
    UNIT_SECONDS,
    UNIT_FLOPS,
    UNIT_VERSION_2, /* 806 reads 8.6 */
    UNIT_VERSION_3, /* 72005 reads 7.20.5 */
    UNIT_DRIVER,    /* 53505 reads 535.05 */
    UNIT_CUDA,      /* 12040 reads 12.4 */
};

struct refusal {
    enum refusal_stage stage;
    enum refusal_kind kind;
    const char *subject;
    const char *detail; /* may be NULL */
    enum refusal_unit unit;
    double limit, actual;
};

/* A clause to follow the name of what was refused. */
const char *refusal_text(struct arena *arena, const struct refusal *refusal);
