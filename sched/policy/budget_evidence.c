#include "policy/budget_evidence.h"

#include <math.h>

#define TIME_SCALE 512.0
#define LOAD_SCALE 1000.0
#define MAX_OF_ONE_LEVEL 28
#define ASSUMED_NOISE 0.03 /* counts as one sample, so that two equal times prove little */
#define WHOLE_CORE_ERROR 0.05
#define FIRM_SAMPLES 3
#define FAR_FASTER 0.2
#define MILD_LOAD_RISE 0.035 /* by load_rise: beyond chance for a mean, if not for one sample */
#define LOAD_FLOOR 0.2       /* keeps the wobble of tiny loads from looking like a large ratio */

struct budget_sample evidence_sample(int64_t task_id, int cores, double seconds_per_fpop,
                                     double load)
{
    return (struct budget_sample){
        .task_tag = (uint16_t)((uint64_t)task_id * UINT64_C(0x9e3779b97f4a7c15) >> 48),
        .log_time =
            (int16_t)lround(CLAMP(log(seconds_per_fpop) * TIME_SCALE, INT16_MIN, INT16_MAX)),
        .load = (uint16_t)lround(CLAMP(load * LOAD_SCALE, 0, UINT16_MAX)),
        .cores = (uint8_t)cores,
    };
}

static void remove_samples(struct budget *budget, int first, int count)
{
    struct budget_sample *at = budget->samples + first;

    budget->sample_count -= count;
    memmove(at, at + count, (size_t)(budget->sample_count - first) * sizeof *at);
}

void evidence_add(struct budget *budget, struct budget_sample sample)
{
    uint8_t counts[UINT8_MAX + 1] = {0};
    uint8_t fullest = sample.cores;

    for (int i = 0; i < budget->sample_count; i++)
        if (++counts[budget->samples[i].cores] > counts[fullest])
            fullest = budget->samples[i].cores;
    if (counts[sample.cores] >= MAX_OF_ONE_LEVEL)
        fullest = sample.cores;
    if (counts[sample.cores] >= MAX_OF_ONE_LEVEL || budget->sample_count == BUDGET_MAX_SAMPLES) {
        int oldest = 0;

        while (budget->samples[oldest].cores != fullest)
            oldest++;
        remove_samples(budget, oldest, 1);
    }
    budget->samples[budget->sample_count++] = sample;
}

bool evidence_remove_task(struct budget *budget, int64_t task_id)
{
    uint16_t tag = evidence_sample(task_id, 0, 1, 0).task_tag;
    int before = budget->sample_count;

    for (int i = before - 1; i >= 0; i--)
        if (budget->samples[i].task_tag == tag)
            remove_samples(budget, i, 1);
    return budget->sample_count < before;
}

void evidence_remove_newest(struct budget *budget, int cores, int count)
{
    while (count-- > 0 && budget->sample_count > 0 &&
           budget->samples[budget->sample_count - 1].cores == cores)
        budget->sample_count--;
}

void evidence_remove_level(struct budget *budget, int cores)
{
    for (int i = budget->sample_count - 1; i >= 0; i--)
        if (budget->samples[i].cores == cores)
            remove_samples(budget, i, 1);
}

/* One level's samples, oldest first, in their stored units. */
struct series {
    int count;
    int index[BUDGET_MAX_SAMPLES], times[BUDGET_MAX_SAMPLES], loads[BUDGET_MAX_SAMPLES];
};

static void series_of(const struct budget *budget, int cores, struct series *series_r)
{
    int count = 0;

    for (int i = 0; i < budget->sample_count; i++) {
        if (budget->samples[i].cores != cores)
            continue;
        series_r->index[count] = i;
        series_r->times[count] = budget->samples[i].log_time;
        series_r->loads[count++] = budget->samples[i].load;
    }
    series_r->count = count;
}

/* Yuen's trimmed mean, so that a few odd jobs decide nothing. */
struct trimmed {
    double mean;
    double squares; /* about freedom times the variance of one value */
    int freedom;
};

/* Sorts the values, by insertion: for so few, qsort's calls would cost several times as much. */
static struct trimmed trim(int *values, int count)
{
    int cut = count / 10, kept = count - 2 * cut;
    double kept_sum = 0, sum = 0, squares = 0;

    for (int i = 1; i < count; i++) {
        int value = values[i], place = i;

        for (; place > 0 && values[place - 1] > value; place--)
            values[place] = values[place - 1];
        values[place] = value;
    }
    for (int i = 0; i < count; i++) {
        int inner = CLAMP(i, cut, count - cut - 1);
        double value = values[inner];

        kept_sum += inner == i ? value : 0;
        sum += value;
        squares += value * value;
    }
    return (struct trimmed){kept_sum / kept, (squares - sum * sum / count) * count / kept,
                            kept - 1};
}

static int next_cores(const struct budget *budget, int above)
{
    int next = INT_MAX;

    for (int i = 0; i < budget->sample_count; i++)
        if (budget->samples[i].cores > above)
            next = MIN(next, budget->samples[i].cores);
    return next;
}

void evidence_gather(const struct budget *budget, struct evidence *evidence_r)
{
    evidence_r->count = 0;
    for (int cores = next_cores(budget, -1); cores < INT_MAX; cores = next_cores(budget, cores)) {
        struct series series;

        series_of(budget, cores, &series);
        if (!series.count)
            continue;
        struct trimmed time = trim(series.times, series.count);

        evidence_r->levels[evidence_r->count++] = (struct level){
            .cores = cores,
            .count = series.count,
            .newest = series.index[series.count - 1],
            .time = time.mean / TIME_SCALE,
            .load = trim(series.loads, series.count).mean / LOAD_SCALE,
            .squares = time.squares / (TIME_SCALE * TIME_SCALE),
            .freedom = time.freedom,
        };
    }
}

const struct level *evidence_level(const struct evidence *evidence, int cores)
{
    for (int i = 0; i < evidence->count; i++)
        if (evidence->levels[i].cores == cores)
            return &evidence->levels[i];
    return NULL;
}

/* Each level's load is a lower bound, so the highest counts. But a sample or two from a level that
 * has been left behind would never be put right, and do not outweigh firm ones with more cores,
 * unless they ran far faster. */
double evidence_load(const struct evidence *evidence)
{
    double load = 0;
    const struct level *firm = NULL;

    if (!evidence->count)
        return 0;
    for (int i = evidence->count - 1; i >= 0; i--) {
        const struct level *level = &evidence->levels[i];

        if (level->count >= FIRM_SAMPLES)
            firm = level;
        if (!firm || firm == level || level->time < firm->time - FAR_FASTER)
            load = fmax(load, level->load);
    }
    if (load > 0.5 && fabs(load - round(load)) <= WHOLE_CORE_ERROR + 1e-9)
        return round(load);
    return fmax(1, ceil(load * 100 - 1e-6)) / 100;
}

static double load_error(double load)
{
    return 0.02 + 0.06 * load;
}

bool evidence_loads_differ(double a, double b)
{
    return fabs(a - b) > load_error(fmax(a, b));
}

static double load_rise(double from, double to)
{
    return log((to + LOAD_FLOOR) / (from + LOAD_FLOOR));
}

static double pooled_noise(const struct level *a, const struct level *b)
{
    return sqrt((ASSUMED_NOISE * ASSUMED_NOISE + a->squares + b->squares) /
                (1 + a->freedom + b->freedom));
}

/* A feeder that blocks spends the same CPU time on a job however long it waits for a core. Its load
 * then falls just as its run time rises, and unlike run time, load does not vary with a job's
 * hidden size. Other feeders do otherwise, so the ratio of loads is only a prior: as wide as it is
 * large, and dropped if the times contradict it. */
struct gain evidence_gain(const struct level *fewer, const struct level *more, double doubt)
{
    double timed = fewer->time - more->time, noise = pooled_noise(fewer, more);
    int freedom = 1 + fewer->freedom + more->freedom;
    double timed_variance = noise * noise * (1.0 / fewer->count + 1.0 / more->count);
    double prior = load_rise(fewer->load, more->load);
    double prior_variance = (doubt + fabs(prior)) * (doubt + fabs(prior));
    double variance = timed_variance + prior_variance;
    double weight =
        fabs(timed - prior) > (3 + 6.0 / freedom) * sqrt(variance) ? 1 : prior_variance / variance;

    return (struct gain){prior + weight * (timed - prior), sqrt(weight * timed_variance), noise,
                         freedom};
}

bool evidence_surprises(const struct evidence *evidence, int current, struct budget_sample sample)
{
    const struct level *level = evidence_level(evidence, sample.cores);
    const struct level *in_use = evidence_level(evidence, current);

    if (!level || !in_use)
        return false;
    double faster = level->time - sample.log_time / TIME_SCALE;
    double error = pooled_noise(level, in_use) * sqrt(1 + 1.0 / level->count);
    double load = sample.load / LOAD_SCALE;

    bool fed_again = level < in_use && faster > 0 &&
                     load_rise(level->load, load) > 1.5 * MILD_LOAD_RISE &&
                     load_rise(load, in_use->load) < MILD_LOAD_RISE;

    return fed_again || faster > fmax(3 * error, ASSUMED_NOISE) ||
           (load > level->load && evidence_loads_differ(load, level->load));
}

/* A run rule, as on a control chart: so many values in a row, all this far from the earlier mean.
 */
static const struct run_rule {
    int length;
    double deviations;
} run_rules[] = {{3, 2.5}, {7, 1.2}};

#define MIN_TIME_SHIFT 0.06
#define STEADY_SAMPLES 8 /* with fewer, the spread is a guess, and only a gross change counts */

/* 1 if the last values all lie above the earlier ones, -1 if below, otherwise 0. */
static int run_side(const int *values, int count, const struct run_rule *rule, bool of_loads)
{
    int earlier = count - rule->length, low = INT_MAX, high = INT_MIN;
    double sum = 0, squares = 0;

    for (int i = 0; i < earlier; i++) {
        sum += values[i];
        squares += (double)values[i] * values[i];
    }
    for (int i = earlier; i < count; i++) {
        low = MIN(low, values[i]);
        high = MAX(high, values[i]);
    }
    double mean = sum / earlier;
    double spread = earlier > 1 ? sqrt(fmax(0, squares - sum * mean) / (earlier - 1)) : 0;
    double least =
        of_loads ? load_error(mean / LOAD_SCALE) * LOAD_SCALE : MIN_TIME_SHIFT * TIME_SCALE;
    double distance = fmax(rule->deviations * spread, earlier < STEADY_SAMPLES ? 3 * least : least);

    return (low > mean + distance) - (high < mean - distance);
}

bool evidence_cut_at_break(struct budget *budget, int cores, bool if_slower, bool if_faster)
{
    struct series series;

    series_of(budget, cores, &series);
    for (size_t i = 0; i < G_N_ELEMENTS(run_rules); i++) {
        const struct run_rule *rule = &run_rules[i];
        int earlier = series.count - rule->length;

        if (earlier < 1)
            continue;
        int side = earlier < STEADY_SAMPLES ? 0 : run_side(series.times, series.count, rule, false);

        if ((side > 0 && if_slower) || (side < 0 && if_faster) ||
            run_side(series.loads, series.count, rule, true)) {
            remove_samples(budget, 0, series.index[earlier]);
            return true;
        }
    }
    return false;
}

bool evidence_cut_after_creep(struct budget *budget, const struct level *level, double time,
                              double load)
{
    if (level->time - time < MIN_TIME_SHIFT || load_rise(level->load, load) < MILD_LOAD_RISE)
        return false;
    remove_samples(budget, 0, MAX(0, budget->sample_count - STEADY_SAMPLES));
    return true;
}

double evidence_time(const struct budget *budget, int cores)
{
    struct series series;

    series_of(budget, cores, &series);
    return series.count >= STEADY_SAMPLES ? trim(series.times, series.count).mean / TIME_SCALE
                                          : NAN;
}

void evidence_follow_drift(struct budget *budget, int cores, double was)
{
    /* Rounded apart, so that the errors of many small moves cancel. */
    double drift = round(evidence_time(budget, cores) * TIME_SCALE) - round(was * TIME_SCALE);

    for (int i = 0; i < budget->sample_count && !isnan(drift); i++) {
        struct budget_sample *sample = &budget->samples[i];

        if (sample->cores != cores)
            sample->log_time = (int16_t)CLAMP(sample->log_time + drift, INT16_MIN, INT16_MAX);
    }
}
