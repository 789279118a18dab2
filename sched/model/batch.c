#include "model/batch.h"

#include <math.h>

#define MIN_PACE_SECONDS 600
#define PACE_TURNAROUNDS 4

const char *batch_state_name(enum batch_state state)
{
    return state == BATCH_ACTIVE ? "active" : state == BATCH_CANCELLED ? "cancelled" : "paused";
}

/* The seconds in which a count fades to 1/e. Long jobs need a long memory. */
static double pace_memory(const struct batch *batch)
{
    return fmax(MIN_PACE_SECONDS, PACE_TURNAROUNDS * batch->turnaround);
}

static double pace_at(const struct batch *batch, int64_t now)
{
    return batch->pace * exp(-fmax(0, (double)(now - batch->end_time)) / pace_memory(batch));
}

void batch_add_pace(struct batch *batch, int64_t jobs, int64_t now)
{
    batch->pace = pace_at(batch, now) + (double)jobs;
    batch->end_time = now;
}

double batch_jobs_per_second(const struct batch *batch, int64_t now)
{
    double memory = pace_memory(batch);
    double age = fmax(1, (double)(now - batch->start_time));

    /* The divisor is the batch's running time, faded as the count is. */
    return pace_at(batch, now) / (memory * -expm1(-age / memory));
}

static const struct {
    const char *name, *text;
} causes[] = {
    [CAUSE_NONE] = {"none", "no failure"},
    [CAUSE_ERROR] = {"error", "an error"},
    [CAUSE_ABORTED] = {"aborted", "aborted on the host"},
    [CAUSE_TIMED_OUT] = {"timed_out", "no report by the deadline"},
    [CAUSE_LOST] = {"lost", "the host lost the task"},
    [CAUSE_MISSING_OUTPUT] = {"missing_output", "reported as a success, but an output is missing"},
    [CAUSE_INVALID] = {"invalid", "the outputs were found invalid"},
    [CAUSE_NO_AGREEMENT] = {"no_agreement", "the results do not agree"},
};

/* Statuses that the client itself gives. */
static const struct {
    int status;
    const char *text;
} exit_statuses[] = {
    {0, "the app ended well, but an output was missing, too large or not uploaded"},
    {-185, "the app could not be started"},
    {-186, "an input or app file could not be downloaded"},
    {-187, "an output could not be uploaded"},
    {195, "the wrapper's program failed"},
    {196, "used more disk than the job asked for"},
    {197, "ran longer than the job's bound on work allows"},
    {198, "used more memory than the host allows"},
};

bool failure_is_error(enum failure_cause cause)
{
    return cause == CAUSE_ERROR || cause == CAUSE_MISSING_OUTPUT || cause == CAUSE_INVALID;
}

const char *failure_name(enum failure_cause cause)
{
    return causes[cause].name;
}

const char *failure_text(struct arena *arena, struct failure failure)
{
    if (failure.cause != CAUSE_ERROR)
        return causes[failure.cause].text;
    for (size_t i = 0; i < G_N_ELEMENTS(exit_statuses); i++)
        if (exit_statuses[i].status == failure.exit_status)
            return arena_printf(arena, "exit status %d: %s", failure.exit_status,
                                exit_statuses[i].text);
    return arena_printf(arena, "exit status %d", failure.exit_status);
}
