/* The rungs of a ladder are the numbers of cores worth comparing. The one in use is compared with
 * each other one by a sequential test: a first look, then runs of tasks at either in turn, until
 * the gain is clearly above or below the setting, or both have FULL_SAMPLES. */
#include "policy/budget_review.h"

#include "policy/budget_evidence.h"

#include <math.h>

#define FEW_SAMPLES 6
#define HALF_SAMPLES 14
#define FULL_SAMPLES 28
#define MAX_EFFORT 60
#define SURPLUS_DOUBT 0.015 /* in place of BUDGET_DOUBT, for cores beyond the load */
#define PRECISE 0.025       /* a gain with a larger error than this is given the benefit of it */
#define SETTLED_ERRORS 2.5  /* a settled budget is judged again and again, and must not wander */
#define STRAIN_OF_RELEARNING 300
#define MAX_STRAIN 600
#define MAX_RUNGS (BUDGET_MAX_SAMPLES + 5)

struct ladder {
    const struct booking *booking;
    struct evidence evidence;
    double load, min_gain;
    bool settled;
    int base;                    /* the cores that the load frees by itself */
    int whole;                   /* those with the load of each task rounded up to whole cores */
    int current;                 /* those in use */
    int count, rungs[MAX_RUNGS]; /* rising */
};

enum verdict {
    VERDICT_OPEN,
    VERDICT_LIKELY_MORE, /* enough to act on, not to stop on */
    VERDICT_MORE,
    VERDICT_FEWER,
    VERDICT_CLOSE_MORE, /* the samples ran out with the gain near the setting */
    VERDICT_CLOSE_FEWER,
};

/* How many standard errors make a margin clear: a triangular test, which asks much of the first
 * samples and less as they run out. Few degrees of freedom widen it, as in Student's t. */
static double clear_errors(int samples, int freedom)
{
    double share = MIN(samples, FULL_SAMPLES) / (FULL_SAMPLES + 6.0);

    return fmin(3, 1.8 * (1 - share) / sqrt(share)) * (1 + 1.0 / freedom);
}

static enum verdict judge(const struct ladder *ladder, int fewer_cores, int more_cores)
{
    const struct evidence *evidence = &ladder->evidence;
    const struct level *fewer = evidence_level(evidence, fewer_cores);
    const struct level *more = evidence_level(evidence, more_cores);

    if (!fewer || !more)
        return VERDICT_OPEN;
    /* Cores beyond the load seldom help, so they must prove that they do. */
    bool surplus = more_cores > ladder->whole && fewer_cores >= ladder->whole;
    struct gain gain = evidence_gain(fewer, more, surplus ? SURPLUS_DOUBT : BUDGET_DOUBT);
    double margin = gain.mean - ladder->min_gain;
    int least = MIN(fewer->count, more->count);
    double clear =
        fmax(clear_errors(least, gain.freedom), ladder->settled ? SETTLED_ERRORS : 0) * gain.error;
    bool enough = least >= 2 && MAX(fewer->count, more->count) >= FEW_SAMPLES;

    if (margin > clear)
        return enough ? VERDICT_MORE : VERDICT_LIKELY_MORE;
    if (surplus ? margin < 0 && (enough || !evidence_loads_differ(fewer->load, more->load))
                : enough && margin < -clear)
        return VERDICT_FEWER;
    if (least < FULL_SAMPLES)
        return VERDICT_OPEN;
    /* A starved GPU loses more than a needless reserve does. */
    margin += surplus ? -gain.error : fmax(0, gain.error - PRECISE) / 2;
    return margin > 0 ? VERDICT_CLOSE_MORE : VERDICT_CLOSE_FEWER;
}

static bool is_open(const struct ladder *ladder, int rung)
{
    /* Cores beyond the load that add nothing to the load's own need no second comparison. */
    if (ladder->current < ladder->whole && rung > ladder->whole &&
        judge(ladder, ladder->whole, rung) == VERDICT_FEWER)
        return false;
    return rung != ladder->current && judge(ladder, MIN(rung, ladder->current),
                                            MAX(rung, ladder->current)) <= VERDICT_LIKELY_MORE;
}

static int reach(const struct ladder *ladder, int cores)
{
    return booking_reach(ladder->booking, ladder->load, cores);
}

static void add_rung(struct ladder *ladder, int cores)
{
    int rung = reach(ladder, cores), place = 0;

    while (place < ladder->count && ladder->rungs[place] < rung)
        place++;
    if (place < ladder->count && ladder->rungs[place] == rung)
        return;
    for (int i = ladder->count++; i > place; i--)
        ladder->rungs[i] = ladder->rungs[i - 1];
    ladder->rungs[place] = rung;
}

static int samples_at(const struct ladder *ladder, int cores)
{
    const struct level *level = evidence_level(&ladder->evidence, cores);

    return level ? level->count : 0;
}

/* Whether tasks may be starved even with these cores, so that their load is only a lower bound.
 * Threads that wait for each other can leave much of a core unused and still need another. So it is
 * suspected at once if tasks use nearly all the cores, or if their load differs from that with
 * fewer. A little later it is suspected of any sizeable load, for one step beyond it, and of any
 * load at all for as long as more cores help. */
static bool may_be_starved(const struct ladder *ladder, int cores)
{
    const struct level *level = evidence_level(&ladder->evidence, cores);
    double use = level ? level->load * ladder->booking->tasks / MAX(cores, 1) : 0;

    if (use > 0.85 || (use >= 0.2 && level > ladder->evidence.levels &&
                       evidence_loads_differ(level->load, level[-1].load)))
        return true;
    if (samples_at(ladder, ladder->current) < FEW_SAMPLES)
        return false;
    return cores == ladder->current ? use > 0.35 || cores > ladder->base
                                    : use > 0.35 && cores < ladder->whole + ladder->booking->tasks;
}

static void build_rungs(struct ladder *ladder)
{
    int tasks = ladder->booking->tasks;

    ladder->count = 0;
    add_rung(ladder, ladder->base);
    add_rung(ladder, ladder->whole);
    add_rung(ladder, ladder->current);
    for (int i = 0; i < ladder->evidence.count; i++)
        add_rung(ladder, ladder->evidence.levels[i].cores);

    int top = ladder->rungs[ladder->count - 1];
    if (may_be_starved(ladder, top))
        add_rung(ladder, (top / tasks + 1) * tasks);
}

/* Several tasks may share their cores. Halves the gap below the rung in use, if there is one. */
static void add_rung_between(struct ladder *ladder)
{
    for (int i = 1; i < ladder->count; i++)
        if (ladder->rungs[i] == ladder->current) {
            add_rung(ladder, (ladder->rungs[i - 1] + ladder->current + 1) / 2);
            return;
        }
}

static bool loses_nothing(const struct ladder *ladder, int rung)
{
    for (int i = 0; i < ladder->count; i++) {
        if (ladder->rungs[i] <= rung)
            continue;
        enum verdict verdict = judge(ladder, rung, ladder->rungs[i]);
        bool fewer =
            verdict == VERDICT_FEWER || (!ladder->settled && verdict == VERDICT_CLOSE_FEWER);

        if (!fewer && (ladder->rungs[i] == ladder->current || verdict != VERDICT_OPEN))
            return false;
    }
    return true;
}

/* The fewest cores that no more cores beat. A settled budget moves only on a clear verdict. */
static int best_rung(const struct ladder *ladder)
{
    int best = ladder->current;

    for (int i = 0; i < ladder->count; i++) {
        int rung = ladder->rungs[i];
        enum verdict verdict = rung > best ? judge(ladder, best, rung) : VERDICT_OPEN;

        if (verdict == VERDICT_MORE ||
            (!ladder->settled && (verdict == VERDICT_LIKELY_MORE || verdict == VERDICT_CLOSE_MORE)))
            best = rung;
    }
    for (int i = 0; ladder->rungs[i] < best && best == ladder->current; i++)
        if (loses_nothing(ladder, ladder->rungs[i]))
            return ladder->rungs[i];
    return best;
}

static void set_trial(struct budget *budget, const struct ladder *ladder, int cores, int samples)
{
    const struct level *level = evidence_level(&ladder->evidence, cores);
    const struct level *current = evidence_level(&ladder->evidence, ladder->current);

    if (cores != budget->trial.cores || !samples)
        budget->trial.tasks_to_send = 0;
    budget->trial.cores = cores;
    budget->trial.samples = samples;
    budget->trial.slowdown = level && current ? exp(fmax(0, level->time - current->time)) : 1;
}

/* Returns whether any comparison is still open. The rung with fewest samples goes first, and waits
 * while the one in use catches up, so that the two see the same mix of jobs. */
static bool plan_learning(struct budget *budget, const struct ladder *ladder)
{
    static const int stages[] = {FEW_SAMPLES, HALF_SAMPLES, (HALF_SAMPLES + FULL_SAMPLES) / 2,
                                 FULL_SAMPLES};
    int rival = -1;

    for (int i = 0; i < ladder->count; i++) {
        int rung = ladder->rungs[i];

        if (is_open(ladder, rung) &&
            (rival < 0 || samples_at(ladder, rung) < samples_at(ladder, rival)))
            rival = rung;
    }
    if (rival < 0)
        return false;
    int own = samples_at(ladder, ladder->current), has = samples_at(ladder, rival);
    int target = budget->sample_count >= 2;

    for (size_t i = 0; i < G_N_ELEMENTS(stages) && own >= stages[i]; i++)
        target = stages[i];

    /* A run at most triples a rung's samples, in case it is a very slow one. */
    set_trial(budget, ladder, rival, CLAMP(target - has, 0, MAX(1, 2 * has)));
    return true;
}

static bool go_on_learning(struct budget *budget, struct ladder *ladder)
{
    if (budget->trial.effort >= MAX_EFFORT)
        return false;
    if (plan_learning(budget, ladder))
        return true;
    add_rung_between(ladder);
    if (plan_learning(budget, ladder))
        return true;
    /* Later samples of the rung in use may yet reopen what its first few closed. */
    set_trial(budget, ladder, 0, 0);
    return samples_at(ladder, ladder->current) < HALF_SAMPLES;
}

/* A recheck asks whether a reserve is still needed or, if there is none, whether one is needed
 * now. Of the rungs that could tell, it takes the one heard from longest ago. */
static void plan_recheck(struct budget *budget, const struct ladder *ladder)
{
    int rival = -1, oldest = INT_MAX;

    for (int i = 0; i < ladder->count; i++) {
        int rung = ladder->rungs[i];
        const struct level *level = evidence_level(&ladder->evidence, rung);
        bool tells = ladder->current > ladder->base
                         ? rung < ladder->current
                         : rung > ladder->current && rung <= ladder->whole;

        if (!level && rung != ladder->current) {
            rival = rung;
            break;
        }
        if (level && tells && level->newest < oldest) {
            rival = rung;
            oldest = level->newest;
        }
    }
    set_trial(budget, ladder, MAX(rival, 0), rival >= 0);
    budget->trial.rechecking = budget->trial.rechecking && rival >= 0;
}

/* The stored load follows a rise at once and a fall only if it is more than a wobble. */
static void update_load(struct budget *budget, const struct evidence *evidence)
{
    double load = evidence_load(evidence);

    if (!budget->settled || load > budget->load || load < budget->load * 0.97 - 0.015)
        budget->load = load;
}

/* Mild starvation sets in without a break that a few tasks could show. */
static void watch_for_creep(struct budget *budget, struct evidence *evidence, int cores)
{
    const struct level *level = evidence_level(evidence, cores);

    if (!budget->settled || budget->cores || !level) {
        budget->settled_load = 0;
    } else if (budget->settled_load <= 0) {
        budget->settled_time = level->time;
        budget->settled_load = level->load;
    } else if (evidence_cut_after_creep(budget, level, budget->settled_time,
                                        budget->settled_load)) {
        budget->settled_load = 0;
        budget_relearn(budget);
        evidence_gather(budget, evidence);
    }
}

void budget_review(struct budget *budget, const struct booking *booking, double min_gain)
{
    struct ladder ladder;

    evidence_gather(budget, &ladder.evidence);
    watch_for_creep(budget, &ladder.evidence, booking_reach(booking, budget->load, 0));
    update_load(budget, &ladder.evidence);
    ladder.booking = booking;
    ladder.load = budget->load;
    ladder.min_gain = log1p(min_gain);
    ladder.base = reach(&ladder, 0);
    ladder.whole = reach(&ladder, booking->tasks * (int)ceil(ladder.load));
    ladder.current = reach(&ladder, budget->cores);
    if (budget->settled && !samples_at(&ladder, ladder.current))
        budget_relearn(budget);
    ladder.settled = budget->settled;
    build_rungs(&ladder);
    ladder.current = best_rung(&ladder);

    budget->settled = budget->settled || !go_on_learning(budget, &ladder);
    if (budget->settled)
        plan_recheck(budget, &ladder);
    budget->cores = ladder.current > ladder.base ? ladder.current : 0;
    budget->ncpus = booking_ncpus(booking, budget->load, budget->cores);
    budget->stale = false;
}

void budget_relearn(struct budget *budget)
{
    if (budget->trial.strain > MAX_STRAIN)
        return;
    budget->trial.strain += STRAIN_OF_RELEARNING;
    budget->trial.effort = 0;
    budget->trial.rechecking = false;
    budget->settled = false;
}
