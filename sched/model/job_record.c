#include "model/job_record.h"

#include "base/order.h"

struct job_record *job_records_find(JobRecords jobs, int64_t id)
{
    return jobs.count
               ? bsearch(&id, jobs.items, jobs.count, sizeof *jobs.items, compare_leading_int64)
               : NULL;
}

char job_new_mark(const struct job_record *job, int copy)
{
    char mark = job->after.marks[copy];

    if (copy < job->copy_count && job->before.marks[copy] == mark)
        return 0;
    return mark;
}

bool job_has_news(const struct job_record *job, int copy)
{
    char mark = job->before.marks[copy];

    return job->copies[copy].ended && mark_awaits_report(mark) &&
           !(mark == MARK_TIMED_OUT && job->copies[copy].outcome == OUTCOME_TIMED_OUT);
}

bool job_is_settled(const struct job_record *job)
{
    for (int i = 0; i < job->copy_count; i++) {
        if (job->copies[i].held || job_has_news(job, i))
            return false;
    }
    return job->before.state != JOB_OPEN;
}
