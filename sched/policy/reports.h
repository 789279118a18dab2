/* Squares what a host says it has, and has finished, with the tasks on record. */
#pragma once

#include "model/visit.h"
#include "policy/share.h"

/* The reported names that are not among visit->tasks. They may belong to another host of the same
 * account, which was cloned or restored: add any such task to visit->tasks before reports_take. */
typedef LIST(const char *) Names;
Names reports_unknown(const struct visit *visit);

/* A task on record that the host neither holds nor reports, with what is needed to send it again.
 */
struct lost_task {
    struct task task;
    struct job_size size;
    struct job_text text; /* its name is NULL until the caller has loaded it */
};

typedef LIST(struct lost_task) LostTasks;

/* Acknowledges every report, and moves the reported tasks to visit->results, learning from them
 * and correcting their charges. Asks for unwanted tasks to be aborted. Takes the lost tasks out of
 * visit->tasks, and returns those that are still worth sending. */
LostTasks reports_take(struct visit *visit, struct standings *standings);

/* Ends a lost task for good. */
void reports_write_off(struct visit *visit, struct standings *standings, const struct task *task);
