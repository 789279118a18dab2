#include "policy/credit.h"

#include <math.h>

double credit_for_job(double fpops)
{
    return fpops / (1e9 * DAY) * 200;
}

double credit_average_at(struct credit credit, int64_t now)
{
    double age = fmax(0, (double)(now - credit.average_time));

    return credit.average * exp2(-age / CREDIT_HALF_LIFE_SECONDS);
}
