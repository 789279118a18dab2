/* A budget in words and figures, for the volunteer and the admin. */
#pragma once

#include "policy/budget_booking.h"

enum waiting {
    WAITING_UNKNOWN,
    WAITING_BLOCKS, /* sleeps until the GPU is done */
    WAITING_SPINS,  /* burns a core; so does one that yields, until it is seen without a free one */
    WAITING_YIELDS, /* burns a free core, and gets almost nothing of a busy one */
};

struct budget_summary {
    enum waiting waiting;
    /* The speed-up from a reserve, as a fraction: of the one in use over the best level below it,
     * or else of the next one up. NAN until both have been measured. */
    double gain, error;
    int cores;   /* with which that gain is had */
    int samples; /* of the side that has fewer */
};

struct budget_summary budget_summarise(const struct budget *budget);

/* The summary's gain once it is clear or learning has ended, and until then NAN. */
double budget_known_gain(const struct budget *budget, struct budget_summary summary);

/* What the host's newest tasks book, after any pin, trial or app_config.xml; 0 if none was sent. */
double budget_in_force(const struct budget *budget);

/* The cores that the budget's value keeps free, by the rule of clients without a CPU limit. */
int budget_reserve(const struct budget *budget);

/* "block", "spin" or "yield"; NULL if unknown. */
const char *budget_waiting_name(enum waiting waiting);

/* "starting", "learning", "settled", "rechecking" or "app_config.xml". */
const char *budget_state_name(const struct budget *budget);

/* The value that the admin, or else the plan class, has pinned; 0 for none. */
double budget_pin(const struct version *version, const struct budget *budget);

/* Whose value a host's tasks book. */
enum decider {
    DECIDER_BUDGET,
    DECIDER_APP_CONFIG,
    DECIDER_PIN,
    DECIDER_RECORD_MODE, /* the plan class's */
};

enum decider budget_decider(const struct version *version, const struct budget *budget,
                            const struct settings *settings);

/* Whether a pinned value and a measured one would make the client act much differently. */
bool budget_disagrees(double pinned_ncpus, double measured_ncpus);

/* Why the budget's value is what it is: a clause such as "which makes the GPU 25% faster". */
const char *budget_reason(const struct visit *visit, const struct booking *booking,
                          const struct budget *budget);

/* Gives the volunteer one line, if there is news since the last. */
void budget_tell(struct visit *visit, const struct version *version, const struct booking *booking,
                 struct budget *budget);

/* Lines for `tender explain`, after budget_offer: the evidence, and what follows from it. */
void budget_explain(const struct visit *visit, const struct offer *offer, GString *text);
