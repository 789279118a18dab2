/* The three validators, as the judge that the state machine asks. */
#pragma once

#include "lifecycle/round.h"
#include "policy/job_state.h"

struct validator_case {
    const struct round *round;
    const struct app *app;
    const struct job_record *job;
    const char *trouble; /* set with ANSWER_LATER */
};

/* The caller holds the app's outputs_lock. */
struct judge validator_judge(struct validator_case *validator_case);
