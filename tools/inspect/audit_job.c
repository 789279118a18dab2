/* The invariants of one job's rows. */
#include "tools/inspect/audit.h"

struct places {
    int ready;
    const struct job_row *task, *result;
};

static struct places places_of(JobRows rows, int copy)
{
    struct places places = {0};

    LIST_EACH (row, rows) {
        if (task_copy(row->task_id) != copy)
            continue;
        places.ready += row->kind == ROW_READY;
        if (row->kind == ROW_TASK)
            places.task = row;
        if (row->kind == ROW_RESULT)
            places.result = row;
    }
    return places;
}

static bool is_in_place(char mark, struct places at)
{
    bool overdue = at.task && at.task->flags & TASK_OVERDUE;
    int places = at.ready + (at.task && !overdue) + (at.result != NULL);

    if (overdue && !(at.result && at.result->outcome == OUTCOME_TIMED_OUT))
        return false;
    if (mark_is_pending(mark) || mark == MARK_CANDIDATE)
        return places == 1 && (mark != MARK_CANDIDATE || at.result);
    return places <= 1 && !at.ready && (!at.task || mark_awaits_report(mark));
}

static void check_copy(struct audit *audit, struct job_record *job, int index, struct places at)
{
    char mark = job->before.marks[index];

    if (at.result)
        job->copies[index] = (struct copy_record){.task_id = at.result->task_id,
                                                  .ended = true,
                                                  .outcome = at.result->outcome,
                                                  .nonce = at.result->nonce};
    if (!is_in_place(mark, at))
        audit_breach(audit, COPY_IN_ONE_PLACE,
                     "copy %d of job %s is %s; rows in ready: %d, in task: %d, in result: %d",
                     index, job->name, mark_name(mark), at.ready, at.task != NULL,
                     at.result != NULL);
    if (job_has_news(job, index) && !ids_contain(audit->totals.jobs_with_events, job->id))
        audit_breach(audit, RESULT_IS_JUDGED, "copy %d of job %s", index, job->name);
    if (!progress_undecided(&job->before) &&
        (mark_is_pending(mark) || (at.task && !(at.task->flags & TASK_UNWANTED))))
        audit_breach(audit, ENDED_JOB_IS_STOPPED, "copy %d of job %s", index, job->name);
    if (at.task && !at.task->watched)
        audit_breach(audit, DEADLINE_IS_WATCHED, "copy %d of job %s", index, job->name);
}

static bool is_wanted_task(const struct job_row *row)
{
    return row->kind == ROW_TASK && !(row->flags & TASK_UNWANTED);
}

static void check_replicas(struct audit *audit, const struct job_record *job, JobRows rows)
{
    LIST_EACH (row, rows) {
        if (row->kind == ROW_REPLICA && !progress_undecided(&job->before))
            audit_breach(audit, ENDED_JOB_IS_STOPPED, "job %s has a row in replica", job->name);
        for (const struct job_row *other = rows.items; other < row; other++)
            if (is_wanted_task(row) && is_wanted_task(other) &&
                row->account_id == other->account_id)
                audit_breach(audit, REPLICAS_ARE_APART, "account %ld holds two copies of job %s",
                             row->account_id, job->name);
    }
}

static void check_state(struct audit *audit, const struct job_record *job)
{
    enum job_state state = job->before.state;
    int canonical = 0, awaited = 0;

    for (const char *mark = job->before.marks; *mark; mark++) {
        canonical += *mark == MARK_CANONICAL;
        awaited += mark_is_pending(*mark) && *mark != MARK_SPARE;
    }
    if (canonical > (state != JOB_FAILED) || canonical < (state == JOB_DONE))
        audit_breach(audit, ONE_CANONICAL, "job %s has %d", job->name, canonical);
    if (state == JOB_OPEN && !awaited && !ids_contain(audit->totals.jobs_with_events, job->id))
        audit_breach(audit, JOB_CAN_PROGRESS, "job %s", job->name);
}

void audit_job(struct audit *audit, struct job_record *job, const struct app *app, JobRows rows)
{
    for (int i = 0; i < job->copy_count; i++)
        check_copy(audit, job, i, places_of(rows, i));
    LIST_EACH (row, rows)
        if (task_copy(row->task_id) >= job->copy_count)
            audit_breach(audit, ROWS_HAVE_A_JOB, "job %s has no copy %d", job->name,
                         task_copy(row->task_id));
    if (app->quorum > 1)
        check_replicas(audit, job, rows);
    check_state(audit, job);
}
