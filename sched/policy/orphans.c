#include "policy/orphans.h"

bool orphan_is_named(const struct visit *visit, const char *task_name)
{
    const char *tag = visit->catalog->restoration.tag;

    return *tag && !g_str_has_suffix(task_name, tag);
}

static bool is_orphan_of(const struct visit *visit, const char *task_name, const char *job_name)
{
    return g_str_has_prefix(task_name, job_name) &&
           strrchr(task_name, '_') == task_name + strlen(job_name) &&
           orphan_is_named(visit, task_name);
}

const char *orphan_safe_job_name(const struct visit *visit, const struct task *task,
                                 const char *job_name)
{
    const struct restoration *restoration = &visit->catalog->restoration;

    if (!*restoration->tag || task_job_id(task->id) < restoration->first_job_id)
        return job_name;
    LIST_EACH (held, visit->request->held)
        if (is_orphan_of(visit, held->name, job_name))
            return task->name;
    LIST_EACH (report, visit->request->reports)
        if (is_orphan_of(visit, report->name, job_name))
            return task->name;
    return job_name;
}
