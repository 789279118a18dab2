#include "policy/job_state.h"

#define MAX_BACKOFF_SECONDS 600

/* One change in the making. */
struct step {
    struct progress progress; /* whose marks are the ones below */
    char marks[JOB_MAX_COPIES + 1];
    int count;
    const struct job_record *job;
    const struct app *app;
    struct judge judge;
    bool later, just_issued, new_candidate, new_failure;
};

static void begin_step(struct step *step, const struct job_record *job, const struct app *app)
{
    *step = (struct step){.progress = job->after, .job = job, .app = app};
    step->count = (int)g_strlcpy(step->marks, job->after.marks, sizeof step->marks);
    step->progress.marks = step->marks;
}

static void finish_step(const struct step *step, struct arena *arena, struct job_record *job)
{
    job->after = step->progress;
    job->after.marks = arena_text(arena, step->marks);
}

static void add_copy(struct step *step, enum mark mark)
{
    step->marks[step->count++] = (char)mark;
}

static void withdraw_pending(struct step *step)
{
    for (char *mark = step->marks; *mark; mark++)
        if (mark_is_pending(*mark))
            *mark = MARK_WITHDRAWN;
}

static void end_without_result(struct step *step, enum job_state state)
{
    step->progress.state = state;
    step->progress.troubles = 0;
    withdraw_pending(step);
    g_strdelimit(step->marks, (char[]){MARK_CANDIDATE, 0}, MARK_UNUSED);
}

static enum answer heed(struct step *step, enum answer answer)
{
    step->later |= answer == ANSWER_LATER;
    return answer;
}

static enum answer compare(struct step *step, int a, int b)
{
    const struct copy_record *copies = step->job->copies;

    if (step->later)
        return ANSWER_LATER;
    if (!copies[a].ended)
        return ANSWER_MISSING; /* a canonical result that was archived */
    return heed(step, step->judge.compare(step->judge.context, &copies[a], &copies[b]));
}

static bool binds_class(const struct app *app)
{
    return app->quorum > 1 && app->homogeneity != HOMOGENEITY_NONE;
}

struct failure job_copy_failure(const struct copy_record *copy, char mark)
{
    return (struct failure){mark_cause(mark), mark == MARK_ERROR ? copy->exit_status : 0};
}

/* The first host settles the job's class, and whether it needs replicas. */
static void take_issue(struct step *step, int index, bool spot_check)
{
    const struct copy_record *copy = &step->job->copies[index];
    bool trusted = step->app->adaptive && copy->host_trusted && !spot_check;

    step->marks[index] = (char)(trusted ? MARK_TRUSTED : MARK_PENDING);
    step->progress.hr_class = binds_class(step->app) ? copy->hr_class : 0;
    step->just_issued = !trusted;
}

static enum mark mark_success(struct step *step, int index)
{
    const struct copy_record *copy = &step->job->copies[index];
    bool decided = progress_canonical(&step->progress) >= 0;

    if ((!decided && step->progress.state != JOB_OPEN) ||
        (binds_class(step->app) && copy->hr_class != step->progress.hr_class))
        return MARK_UNUSED;

    enum answer answer = heed(step, step->judge.check(step->judge.context, copy));
    if (answer == ANSWER_LOST)
        return MARK_LOST;
    if (answer != ANSWER_YES)
        return answer == ANSWER_MISSING ? MARK_MISSING_OUTPUT : MARK_INVALID;
    if (!decided && step->marks[index] == MARK_TRUSTED && copy->host_trusted)
        return MARK_CANONICAL;
    return MARK_CANDIDATE;
}

static void take_result(struct step *step, int index)
{
    static const enum mark marks[] = {
        [OUTCOME_ERROR] = MARK_ERROR,
        [OUTCOME_ABORTED] = MARK_ABORTED,
        [OUTCOME_TIMED_OUT] = MARK_TIMED_OUT,
        [OUTCOME_LOST] = MARK_LOST,
    };
    const struct copy_record *copy = &step->job->copies[index];
    char mark =
        (char)(copy->outcome == OUTCOME_SUCCESS ? mark_success(step, index) : marks[copy->outcome]);

    if (mark == step->marks[index])
        return;
    step->marks[index] = mark;
    step->new_candidate |= mark == MARK_CANDIDATE;
    if (mark_cause(mark) != CAUSE_NONE && progress_undecided(&step->progress)) {
        step->progress.failure = job_copy_failure(copy, mark);
        step->new_failure = true;
    }
}

/* How many accounts stand behind the copies that have this mark in `marks`. The database keeps
 * replicas apart, but not across a retry or a change of quorum. */
static int count_accounts(const struct step *step, const char *marks, char mark)
{
    const struct copy_record *copies = step->job->copies;
    int accounts = 0;

    for (int i = 0; i < step->job->copy_count; i++) {
        bool counts = marks[i] == mark;

        for (int j = 0; j < i && counts; j++)
            counts = marks[j] != mark || copies[j].account_id != copies[i].account_id;
        accounts += counts;
    }
    return accounts;
}

/* Writes to `marks` the verdict on every other candidate, were this copy canonical. */
static void judge_against(struct step *step, int standard, char *marks)
{
    for (int i = 0; i < step->job->copy_count; i++) {
        if (i == standard || step->marks[i] != MARK_CANDIDATE)
            continue;
        enum answer answer = compare(step, standard, i);

        marks[i] = (char)(answer == ANSWER_YES  ? MARK_VALID
                          : answer == ANSWER_NO ? MARK_INVALID
                                                : MARK_UNUSED);
    }
}

/* The first candidate with which a quorum of accounts agrees becomes canonical. Agreement within
 * a tolerance is not transitive, so each candidate gets its turn. */
static void elect(struct step *step)
{
    if (count_accounts(step, step->marks, MARK_CANDIDATE) < step->app->quorum)
        return;
    for (int i = 0; i < step->job->copy_count; i++) {
        char trial[sizeof step->marks];

        if (step->marks[i] != MARK_CANDIDATE)
            continue;
        g_strlcpy(trial, step->marks, sizeof trial);
        trial[i] = MARK_VALID;
        judge_against(step, i, trial);
        if (count_accounts(step, trial, MARK_VALID) >= step->app->quorum) {
            trial[i] = MARK_CANONICAL;
            g_strlcpy(step->marks, trial, sizeof step->marks);
            return;
        }
    }
}

/* Since the last retry. A spare may never find a host, so until it ends it counts for nothing. */
struct census {
    int made, pending, errors;
    bool awaits_first; /* one copy must be issued, or come back, before more can be of use */
    bool on_a_host;
};

static struct census take_census(const struct step *step)
{
    struct census census = {0};

    for (int i = step->progress.first_copy; i < step->count; i++) {
        char mark = step->marks[i];

        census.made += mark != MARK_SPARE && mark != MARK_WITHDRAWN;
        census.pending += mark != MARK_SPARE && mark_is_pending(mark);
        census.errors += failure_is_error(mark_cause(mark));
        census.awaits_first |= mark == MARK_FIRST || mark == MARK_TRUSTED;
        census.on_a_host |= mark_is_pending(mark) && step->job->copies[i].issued;
    }
    return census;
}

/* For an undecided job: makes the copies that it lacks, or fails it. */
static void replenish(struct step *step)
{
    const struct app *app = step->app;
    int voters = count_accounts(step, step->marks, MARK_CANDIDATE);
    struct census census = take_census(step);
    /* A class with nothing to show for it is given up: it may have no other host. */
    bool start_over = step->progress.hr_class && step->new_failure && !voters && !census.on_a_host;

    if (start_over) {
        withdraw_pending(step);
        step->progress.hr_class = 0;
        census = take_census(step);
    }
    int lacking = census.awaits_first ? 0 : MAX(1, app->quorum - voters) - census.pending;
    int room = MIN(MAX(app->max_total, app->quorum) - census.made, JOB_MAX_COPIES - step->count);
    bool disagree = voters >= app->quorum;

    if (census.errors > app->max_errors || lacking > MAX(0, room) ||
        (disagree && voters >= app->max_successes)) {
        if (disagree || step->progress.failure.cause == CAUSE_NONE)
            step->progress.failure = (struct failure){CAUSE_NO_AGREEMENT, 0};
        end_without_result(step, JOB_FAILED);
    } else if (start_over) {
        add_copy(step, MARK_FIRST);
    } else {
        if (step->just_issued)
            lacking = MIN(room, MAX(lacking, app->input.target_results - census.pending - voters));
        while (lacking-- > 0)
            add_copy(step, MARK_PENDING);
    }
}

bool job_advance(struct arena *arena, struct job_record *job, const struct app *app,
                 struct judge judge, bool spot_check)
{
    struct step step;

    begin_step(&step, job, app);
    step.judge = judge;
    for (int i = 0; i < job->copy_count; i++)
        if (step.marks[i] == MARK_FIRST && job->copies[i].issued && app->quorum > 1)
            take_issue(&step, i, spot_check);
    for (int i = 0; i < job->copy_count && !step.later; i++)
        if (mark_awaits_report(step.marks[i]) && job->copies[i].ended)
            take_result(&step, i);

    if (progress_canonical(&step.progress) >= 0)
        judge_against(&step, progress_canonical(&step.progress), step.marks);
    else if (step.new_candidate)
        elect(&step);
    if (step.later)
        return false;

    if (progress_undecided(&step.progress))
        replenish(&step);
    else
        withdraw_pending(&step);
    finish_step(&step, arena, job);
    return true;
}

void job_delivered(struct job_record *job)
{
    g_assert(job_awaits_delivery(job));
    job->after.state = JOB_DONE;
}

void job_cancel(struct arena *arena, struct job_record *job)
{
    struct step step;

    if (job->after.state != JOB_OPEN)
        return;
    begin_step(&step, job, NULL);
    end_without_result(&step, JOB_CANCELLED);
    finish_step(&step, arena, job);
}

void job_retry(struct arena *arena, struct job_record *job)
{
    struct step step;

    begin_step(&step, job, NULL);
    if (job->after.state != JOB_FAILED || step.count == JOB_MAX_COPIES)
        return;
    step.progress = (struct progress){JOB_OPEN, step.marks, .first_copy = step.count};
    add_copy(&step, MARK_FIRST);
    finish_step(&step, arena, job);
}

void job_add_spare(struct arena *arena, struct job_record *job, const struct app *app)
{
    struct step step;

    begin_step(&step, job, app);
    if (!progress_undecided(&job->after) || strchr(step.marks, MARK_SPARE) ||
        step.count == JOB_MAX_COPIES)
        return;

    struct census census = take_census(&step);
    if (census.made >= app->max_total || (census.awaits_first && app->quorum > 1))
        return;
    add_copy(&step, MARK_SPARE);
    finish_step(&step, arena, job);
}

int job_backoff_seconds(int troubles)
{
    return MIN(MAX_BACKOFF_SECONDS, 1 << CLAMP(troubles, 0, 10));
}
