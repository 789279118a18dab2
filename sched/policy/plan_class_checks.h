/* The parts of plan_class_fit, for policy/plan_class*.c alone. Each check returns whether the host
 * passes, and if not fills why_r. */
#pragma once

#include "model/plan_class.h"
#include "policy/plan_class.h"

/* The refusal "needs SUBJECT DETAIL", unless met. detail may be NULL. */
static inline bool plan_needs(bool met, const char *subject, const char *detail,
                              struct refusal *why_r)
{
    if (!met)
        *why_r = (struct refusal){STAGE_PLAN_CLASS, REFUSAL_MISSING, subject, .detail = detail};
    return met;
}

static inline bool range_holds(struct range range, double value)
{
    return value >= range.min && (range.max == 0 || value <= range.max);
}

static inline bool range_is_set(struct range range)
{
    return range.min > 0 || range.max > 0;
}

static inline bool plan_needs_range(struct range range, double actual, const char *subject,
                                    enum refusal_unit unit, struct refusal *why_r)
{
    if (range_holds(range, actual))
        return true;
    bool low = actual < range.min;

    *why_r = (struct refusal){.stage = STAGE_PLAN_CLASS,
                              .kind = low ? REFUSAL_TOO_LOW : REFUSAL_TOO_HIGH,
                              .subject = subject,
                              .unit = unit,
                              .limit = low ? range.min : range.max,
                              .actual = actual};
    return false;
}

static inline bool plan_needs_least(double least, double actual, const char *subject,
                                    enum refusal_unit unit, struct refusal *why_r)
{
    return plan_needs_range((struct range){least, 0}, actual, subject, unit, why_r);
}

/* The client, the operating system, the CPU, and virtual machines and containers. */
bool plan_check_system(const struct plan_class *plan, const struct host *host,
                       struct refusal *why_r);

bool plan_check_gpu(const struct plan_class *plan, const struct plan_query *query,
                    const struct gpu *gpu, struct refusal *why_r);
bool plan_check_opencl_cpu(const struct plan_class *plan, const struct host *host,
                           struct refusal *why_r);

bool host_accelerates_vms(const struct host *host);
