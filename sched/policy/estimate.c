#include "policy/estimate.h"

#include <math.h>

/* The average is plain up to this many samples, and then follows about the last so many. */
#define AVERAGE_SAMPLES 10

/* A speed that has not been renewed for this long is forgotten. Otherwise one very slow result
 * could make every deadline look impossible, and the host would never get to show better. */
#define SPEED_KEEPS_DAYS 14

/* Most clients apply a new speed to the time limits of tasks that they already hold, so a job that
 * happened to end at once must not be believed outright. Each sample earns this factor. */
#define SPEED_GAIN_PER_SAMPLE 10

#define TRUSTED_SAMPLES 5
#define DEFAULT_BOUND_FACTOR 100
/* Room for the slower of two GPUs that differ fivefold, starved to a quarter of its speed. */
#define MIN_BOUND_FACTOR 20
/* Until a host's speed is known, a task gets the time that it would need at this one. */
#define SLOWEST_FLOPS 1e8

void estimate_learn(struct host_version *record, double fpops, double elapsed_seconds)
{
    if (fpops <= 0 || elapsed_seconds <= 0)
        return;
    record->samples = MIN(record->samples + 1, G_MAXINT - 1);
    record->seconds_per_fpop += (elapsed_seconds / fpops - record->seconds_per_fpop) /
                                MIN(record->samples, AVERAGE_SAMPLES);
    record->changed = true;
}

struct speed estimate_speed(const struct visit *visit, const struct version *version,
                            double projected_flops)
{
    for (const struct version *known = version; known; known = known->previous) {
        const struct host_version *record = visit_find_version(visit, known->id);

        if (!record || record->samples == 0 || visit->now / DAY - record->day > SPEED_KEEPS_DAYS)
            continue;
        double ceiling =
            projected_flops * pow(SPEED_GAIN_PER_SAMPLE, MIN(record->samples, TRUSTED_SAMPLES));
        int samples = known == version ? record->samples : 0;

        /* A failure may be the time limit's own doing, if jobs have grown and estimates have not.
         */
        return (struct speed){.flops = CLAMP(1 / record->seconds_per_fpop, 1, ceiling),
                              .samples = samples,
                              .measured = true,
                              .may_be_faster = 1 / record->seconds_per_fpop > ceiling,
                              .trusted = samples >= TRUSTED_SAMPLES && record->streak >= 0};
    }
    return (struct speed){.flops = projected_flops, .may_be_faster = true};
}

double estimate_time_limit(const struct app *app, double fpops, struct speed speed)
{
    const struct input_template *given = &app->input;
    double factor = DEFAULT_BOUND_FACTOR;

    if (given->fpops_bound > 0)
        factor = given->fpops_bound / (given->fpops > 0 ? given->fpops : fpops);
    double limit = fmax(HOUR, fmax(factor, MIN_BOUND_FACTOR) * fpops / speed.flops);

    if (!speed.trusted)
        limit = fmax(limit, fmin(app->delay_seconds, fpops / SLOWEST_FLOPS));
    return limit * fmax(1, speed.fallback_flops / speed.flops);
}

void backlog_add(struct backlog *backlog, double run_seconds, double use)
{
    backlog->tasks++;
    backlog->use += use;
    backlog->seconds += run_seconds * use;
}

/* Tasks run in rounds that fill the resource. This one waits for the full rounds ahead of it. */
double backlog_wait(const struct backlog *backlog, double use)
{
    double ahead = backlog->use + fmin(use, backlog->instances);
    double rounds = ceil(ahead / backlog->instances - 1e-6) - 1;

    return rounds > 0 && backlog->use > 0 ? rounds * backlog->seconds / backlog->use : 0;
}
