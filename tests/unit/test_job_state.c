/* Seeded histories of one job: reports, time-outs, late reports, spares, cancels and retries in any
 * order, with events that are late or repeated and a judge that is sometimes out of order. */
#include "lifecycle/effects.h"
#include "policy/credit.h"
#include "policy/job_state.h"

#define HISTORIES 4000
#define STEPS 60
#define JOB_ID 7
#define OUTPUT_MISSING (-1)
#define OUTPUT_JUNK (-2)

/* The database and the hosts, kept up to date only through the effects that a commit would store.
 */
struct world {
    GRand *random;
    struct arena *arena;
    struct app app;
    struct job_record job;
    struct copy_record copies[JOB_MAX_COPIES];
    struct {
        bool queued, spare, on_host, unwanted;
        int output; /* equal outputs agree */
    } tasks[JOB_MAX_COPIES];
    bool calm; /* the judge works, and nothing is cancelled or retried */
    int endings, retries, input_uses;
    double credit;
    struct batch batch;
};

static int below(struct world *world, int limit)
{
    return g_rand_int_range(world->random, 0, limit);
}

static bool out_of_order(struct world *world)
{
    return !world->calm && below(world, 8) == 0;
}

static int output_of(const struct world *world, const struct copy_record *copy)
{
    g_assert_true(copy->ended && copy->outcome == OUTCOME_SUCCESS);
    return world->tasks[task_copy(copy->task_id)].output;
}

static enum answer check(void *world, const struct copy_record *copy)
{
    int output = output_of(world, copy);

    if (out_of_order(world))
        return ANSWER_LATER;
    return output == OUTPUT_MISSING ? ANSWER_MISSING
           : output == OUTPUT_JUNK  ? ANSWER_NO
                                    : ANSWER_YES;
}

static enum answer compare(void *world, const struct copy_record *a, const struct copy_record *b)
{
    if (out_of_order(world))
        return ANSWER_LATER;
    g_assert_cmpint(a->hr_class, ==, b->hr_class);
    return output_of(world, a) == output_of(world, b) ? ANSWER_YES : ANSWER_NO;
}

static void check_change(const struct world *world)
{
    const struct job_record *job = &world->job;
    enum job_state was = job->before.state, now = job->after.state;

    g_assert_true(was == now || was == JOB_OPEN || (was == JOB_FAILED && now == JOB_OPEN));
    g_assert_cmpint(strlen(job->after.marks), >=, job->copy_count);
    g_assert_true(now == JOB_OPEN || strlen(job->after.marks) == (size_t)job->copy_count);
    for (int i = 0; i < job->copy_count; i++)
        if (job_new_mark(job, i))
            g_assert_true(mark_awaits_report(job->before.marks[i]) ||
                          job->before.marks[i] == MARK_CANDIDATE);
}

static void commit(struct world *world)
{
    struct job_record *job = &world->job;
    struct effects effects = effects_of(world->arena, &world->app, (JobRecords){job, 1});

    check_change(world);
    LIST_EACH (copy, effects.copies) {
        world->tasks[task_copy(copy->task_id)].queued = true;
        world->tasks[task_copy(copy->task_id)].spare = copy->queue.kind == QUEUE_SPARE;
        world->copies[task_copy(copy->task_id)].hr_class = copy->queue.hr_class;
    }
    LIST_EACH (copy, effects.withdrawals)
        world->tasks[task_copy(copy->task_id)].queued = false;
    LIST_EACH (id, effects.unwanted_tasks)
        world->tasks[task_copy(*id)].unwanted = true;
    LIST_EACH (id, effects.cancelled_tasks)
        world->tasks[task_copy(*id)].unwanted = true;
    LIST_EACH (grant, effects.account_grants)
        world->credit += grant->credit;
    world->input_uses -= (int)effects.released_inputs.count;
    batch_take_tally(world->arena, &world->batch, effects.tallies.items, 0, 1000);
    world->endings += job->before.state == JOB_OPEN && job->after.state != JOB_OPEN;
    world->retries += job_became(job, JOB_OPEN);
    job->before = job->after;
    job->copy_count = (int)strlen(job->after.marks);
}

static void look(struct world *world)
{
    struct job_record *job = &world->job;

    if (!job_advance(world->arena, job, &world->app, (struct judge){check, compare, world},
                     below(world, 4) == 0))
        g_assert_cmpint(progress_compare(&job->before, &job->after), ==, 0);
    else if (job_awaits_delivery(job) && !out_of_order(world))
        job_delivered(job);
    commit(world);
}

/* Few accounts, and nothing keeps replicas apart: the quorum must hold even so. */
static void issue(struct world *world, int index)
{
    struct copy_record *copy = &world->copies[index];
    bool classed = world->app.quorum > 1 && world->app.homogeneity != HOMOGENEITY_NONE;

    world->tasks[index].queued = false;
    world->tasks[index].on_host = copy->issued = true;
    copy->task_id = task_id_of(JOB_ID, index);
    copy->account_id = 1 + below(world, 5);
    copy->host_trusted = copy->account_id == 1;
    if (classed && !copy->hr_class)
        copy->hr_class = 1 + below(world, 2);
}

static void end_task(struct world *world, int index)
{
    static const int outputs[] = {OUTPUT_MISSING, OUTPUT_JUNK, 1, 2, 3, 0, 0, 0, 0, 0};
    struct copy_record *copy = &world->copies[index];

    copy->ended = true;
    copy->outcome =
        below(world, 2) ? OUTCOME_SUCCESS : (enum outcome)below(world, OUTCOME_LOST + 1);
    world->tasks[index].on_host = copy->outcome == OUTCOME_TIMED_OUT;
    world->tasks[index].output = outputs[below(world, G_N_ELEMENTS(outputs))];
}

static void take_random_step(struct world *world)
{
    int index = below(world, world->job.copy_count), choice = below(world, 100);

    if (choice < 60 && world->tasks[index].queued)
        issue(world, index);
    else if (choice < 60 && world->tasks[index].on_host)
        end_task(world, index);
    else if (choice < 90)
        look(world);
    else if (choice < 94)
        job_add_spare(world->arena, &world->job, &world->app);
    else if (choice < 99)
        job_retry(world->arena, &world->job);
    else
        job_cancel(world->arena, &world->job);
    commit(world);
}

/* Hosts take and end all but the spares, and overdue tasks never come back. */
static void drain(struct world *world)
{
    world->calm = true;
    for (int round = 0; round < 100 && (round == 0 || world->job.after.state == JOB_OPEN);
         round++) {
        for (int i = 0; i < world->job.copy_count; i++) {
            if (world->tasks[i].queued && !world->tasks[i].spare)
                issue(world, i);
            if (world->tasks[i].on_host && !world->copies[i].ended)
                end_task(world, i);
        }
        look(world);
    }
}

/* Returns how many results earned credit. */
static int check_verdicts(const struct world *world)
{
    const struct progress *progress = &world->job.after;
    int canonical = progress_canonical(progress), valid = 0;
    unsigned accounts = 0;

    for (int i = 0; progress->marks[i]; i++) {
        g_assert_false(world->tasks[i].queued || job_has_news(&world->job, i));
        g_assert_true(!world->tasks[i].on_host || world->tasks[i].unwanted);
        if (progress->marks[i] != MARK_VALID && progress->marks[i] != MARK_CANONICAL)
            continue;
        g_assert_true(canonical >= 0 && (i == canonical || progress->marks[i] == MARK_VALID));
        g_assert_cmpint(world->tasks[i].output, >=, 0);
        g_assert_cmpint(world->tasks[i].output, ==, world->tasks[canonical].output);
        accounts |= 1U << world->copies[i].account_id;
        valid++;
    }
    if (canonical >= 0 && !(world->app.adaptive && world->copies[canonical].host_trusted))
        g_assert_cmpint(__builtin_popcount(accounts), >=, world->app.quorum);
    return valid;
}

static void check_end(struct world *world)
{
    struct progress end = world->job.after;
    int valid = check_verdicts(world);

    g_assert_cmpint(end.state, !=, JOB_OPEN);
    g_assert_cmpint(world->endings, ==, 1 + world->retries);
    g_assert_true(end.state == JOB_CANCELLED || (end.state == JOB_DONE) == (valid > 0));
    g_assert_true(end.state != JOB_FAILED || end.failure.cause != CAUSE_NONE);
    g_assert_cmpfloat_with_epsilon(world->credit, valid * 200, 1e-6);
    g_assert_cmpint(world->input_uses, ==, end.state == JOB_FAILED);
    g_assert_cmpint(world->batch.done, ==, end.state == JOB_DONE);
    g_assert_cmpint(world->batch.failed, ==, end.state == JOB_FAILED);
    g_assert_cmpint(world->batch.cancelled, ==, end.state == JOB_CANCELLED);
    look(world);
    g_assert_cmpint(progress_compare(&end, &world->job.after), ==, 0);
}

static enum job_state play_history(guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(Arena) arena = arena_new();
    struct world *world = arena_make(arena, struct world, 1);
    struct app *app = &world->app;

    world->random = random;
    world->arena = arena;
    app->quorum = 1 + below(world, 3);
    app->adaptive = below(world, 2);
    app->homogeneity = below(world, 2) ? HOMOGENEITY_OS : HOMOGENEITY_NONE;
    app->max_errors = below(world, 4);
    app->max_total = app->quorum + below(world, 8);
    app->max_successes = app->quorum + below(world, 3);
    app->input.target_results = below(world, 4);
    world->job = (struct job_record){
        .id = JOB_ID,
        .name = "job",
        .inputs = arena_printf(arena, "%064d %032d 1 0\n", 0, 0),
        .size.fpops = 1e9 * DAY,
        .before.marks = ".",
        .after.marks = ".",
        .copy_count = 1,
        .copies = world->copies,
    };
    world->tasks[0].queued = true;
    world->input_uses = 1;
    world->batch.jobs = 1;

    for (int steps = below(world, STEPS); steps > 0; steps--)
        take_random_step(world);
    drain(world);
    check_end(world);
    return world->job.after.state;
}

static void test_every_history_ends_its_job_once(void)
{
    int ends[JOB_CANCELLED + 1] = {0};

    for (guint32 seed = 0; seed < HISTORIES; seed++)
        ends[play_history(seed)]++;
    for (int state = JOB_DONE; state <= JOB_CANCELLED; state++)
        g_assert_cmpint(ends[state], >, HISTORIES / 20);
}

static void test_steady_credit_averages_to_a_days_worth(void)
{
    struct credit credit = {0};

    for (int64_t now = 0; now < 100 * DAY; now += HOUR) {
        credit.average = credit_average_at(credit, now) + 10 * CREDIT_AVERAGE_GAIN;
        credit.average_time = now;
    }
    g_assert_cmpfloat_with_epsilon(credit.average, 240, 1);
    g_assert_cmpfloat_with_epsilon(credit_average_at(credit, 107 * DAY), 120, 1);
}

static void test_pace_follows_the_recent_rate(void)
{
    struct batch batch = {.start_time = 1000};

    for (int64_t now = 1001; now <= 9000; now++) {
        batch_add_pace(&batch, now <= 4000 ? 5 : 1, now);
        if (now == 1010 || now == 4000)
            g_assert_cmpfloat_with_epsilon(batch_jobs_per_second(&batch, now), 5, 0.05);
    }
    g_assert_cmpfloat_with_epsilon(batch_jobs_per_second(&batch, 9000), 1, 0.05);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/job/every-history-ends-once", test_every_history_ends_its_job_once);
    g_test_add_func("/credit/average", test_steady_credit_averages_to_a_days_worth);
    g_test_add_func("/batch/pace", test_pace_follows_the_recent_rate);
    return g_test_run();
}
