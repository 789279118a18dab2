/* Counts over the whole project. They read every task in hand, or every host, so no request should
 * wait for them: see web/gauge.h. */
#pragma once

#include "db/batch_view.h"

struct app_work {
    int64_t id;
    const char *name, *title;
    int64_t ready, running, done, failed, cancelled; /* jobs, as `tender status` counts them */
    int64_t unsent, in_progress, overdue;            /* tasks; none of a paused batch is unsent */
    int64_t failed_tasks;                            /* ever */
    int64_t backlog;                                 /* events that wait for the life cycle */
    int64_t lag_seconds;                             /* of the result among them that came first */
    int64_t held_up; /* jobs for which a validator, an assimilator or the disk failed */
};

struct survey {
    int64_t time;
    struct app_work sum;        /* only the counts, and the longest lag */
    LIST(struct app_work) apps; /* these two in order of id */
    BatchViews unfinished;
    int64_t rows; /* about how many were read */
};

/* Past this, an app's unsent tasks are not counted but taken to be its ready jobs. */
#define SURVEY_COUNTED_UNSENT 5000

bool db_survey(struct db *db, struct arena *arena, int64_t now, struct survey *survey_r,
               GError **error);

/* Text that changes when jobs are submitted, sent, reported or ended, on any node. It is quick, as
 * it reads no table of jobs or tasks. */
bool db_survey_mark(struct db *db, struct arena *arena, int64_t now, const char **mark_r,
                    GError **error);

/* NULL if there is none. */
const struct app_work *survey_app(const struct survey *survey, int64_t app_id);

/* As of the survey; 0 for a batch that it does not have. */
int64_t survey_running_jobs(const struct survey *survey, int64_t batch_id);

/* Accounts, or hosts. */
struct headcount {
    int64_t all, new_today; /* in the past 24 hours */
    int64_t with_credit, with_recent_credit;
    double daily_credit;
};

struct turnout {
    struct headcount accounts, hosts;
};

bool db_turnout(struct db *db, int64_t now, struct turnout *turnout_r, GError **error);

/* Whether the database answers. */
bool db_ping(struct db *db, GError **error);
