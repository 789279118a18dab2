/* What one resource of a host asks for, what it holds, and whether a given job suits it. */
#pragma once

#include "model/lane.h"
#include "policy/choice.h"

struct demand {
    const struct gpu *gpu; /* NULL for the CPU */
    bool asked, idle;
    double seconds, instances; /* still to be filled */
    double availability, busy_seconds;
    struct backlog backlog;
    int sent;
    struct choice **choices; /* for each app of the catalog, made when first needed */

    /* Why it got nothing: of the refusals so far, the one that came nearest to sending. */
    struct refusal refusal;
    const struct app *refused_app; /* these two are NULL where the refusal is about neither */
    const struct version *refused_version;
};

void demand_init(struct demand *demand, const struct visit *visit, const struct gpu *gpu);
bool demand_is_open(const struct demand *demand);
struct choice *demand_choice(struct demand *demand, struct visit *visit, const struct app *app);

/* Books a task that is being sent. */
void demand_fill(struct demand *demand, const struct candidate *candidate, double fpops);

void demand_note_refusal(struct demand *demand, struct refusal refusal, const struct app *app,
                         const struct version *version);

/* Whether the limits on counts allow one more task. Notes the refusal if not. */
bool demand_has_room(struct demand *demand, const struct visit *visit);

/* The memory that a job needs with this version. */
double candidate_memory(const struct candidate *candidate, struct job_size size);

/* The best version with which the host can run a job from this lane, or NULL with the refusal
 * noted. With job NULL it asks about any job of that size. disk_bytes is the room that is left. */
struct candidate *demand_match(struct demand *demand, const struct visit *visit,
                               const struct choice *choice, const struct lane_key *lane,
                               struct job_size size, const struct job_brief *job,
                               double disk_bytes);
