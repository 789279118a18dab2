/* Tasks on hosts, and their results. Whoever changes them has locked the host. */
#pragma once

#include "db/db.h"
#include "model/task.h"

struct sql_rows;

/* What db_task_read takes from a row of `task`. */
#define TASK_COLUMNS                                                                               \
    "task.id, task.name, host_id, account_id, app_id, version_id, task.batch_id, submitter_id, "   \
    "hr_class, nonce, sent_time, deadline, flags, task.fpops, task.memory_bytes, gpu_type, "       \
    "avg_ncpus, gpus, flops, budget_mark, cpu_charge, memory_charge, gpu_charge"

void db_task_read(struct sql_rows *rows, struct arena *arena, struct task *task_r);

/* What db_job_read takes from a row of `job`. */
#define JOB_COLUMNS "fpops, memory_bytes, disk_bytes, name, args, inputs"

void db_job_read(struct sql_rows *rows, struct arena *arena, struct job_size *size_r,
                 struct job_text *text_r);

/* Each of the following only queues its statements. */

void db_tasks_issue(struct db *db, const struct task *const *tasks, size_t count);

/* Stores each result with an event for the life cycle, and removes the task: the send is an
 * ERROR_DB_CONFLICT if one has gone. A task that timed out stays, marked TASK_OVERDUE. One that
 * was overdue already has a result, which only a report replaces. */
void db_tasks_end(struct db *db, const struct result *const *results, size_t count, int64_t now);
