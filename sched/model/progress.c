#include "model/progress.h"

#include "base/order.h"

bool mark_is_pending(char mark)
{
    return mark == MARK_FIRST || mark == MARK_PENDING || mark == MARK_TRUSTED || mark == MARK_SPARE;
}

bool mark_awaits_report(char mark)
{
    return mark_is_pending(mark) || mark == MARK_WITHDRAWN || mark == MARK_TIMED_OUT;
}

enum failure_cause mark_cause(char mark)
{
    static const enum failure_cause causes[UCHAR_MAX + 1] = {
        [MARK_ERROR] = CAUSE_ERROR,
        [MARK_ABORTED] = CAUSE_ABORTED,
        [MARK_TIMED_OUT] = CAUSE_TIMED_OUT,
        [MARK_LOST] = CAUSE_LOST,
        [MARK_MISSING_OUTPUT] = CAUSE_MISSING_OUTPUT,
        [MARK_INVALID] = CAUSE_INVALID,
    };

    return causes[(unsigned char)mark];
}

const char *mark_name(char mark)
{
    static const char *const names[UCHAR_MAX + 1] = {
        [MARK_FIRST] = "pending",
        [MARK_PENDING] = "pending",
        [MARK_TRUSTED] = "pending",
        [MARK_SPARE] = "spare",
        [MARK_WITHDRAWN] = "withdrawn",
        [MARK_TIMED_OUT] = "timed out",
        [MARK_CANDIDATE] = "unconfirmed",
        [MARK_CANONICAL] = "canonical",
        [MARK_VALID] = "valid",
        [MARK_INVALID] = "invalid",
        [MARK_MISSING_OUTPUT] = "missing output",
        [MARK_ERROR] = "error",
        [MARK_ABORTED] = "aborted",
        [MARK_LOST] = "lost",
        [MARK_UNUSED] = "unused",
    };
    const char *name = names[(unsigned char)mark];

    return name ? name : "unknown";
}

int progress_canonical(const struct progress *progress)
{
    const char *mark = strchr(progress->marks, MARK_CANONICAL);

    return mark ? (int)(mark - progress->marks) : -1;
}

bool progress_undecided(const struct progress *progress)
{
    return progress->state == JOB_OPEN && progress_canonical(progress) < 0;
}

int progress_compare(const struct progress *a, const struct progress *b)
{
    const int64_t pairs[][2] = {
        {a->state, b->state},
        {a->first_copy, b->first_copy},
        {a->hr_class, b->hr_class},
        {a->failure.cause, b->failure.cause},
        {a->failure.exit_status, b->failure.exit_status},
        {a->troubles, b->troubles},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        if (pairs[i][0] != pairs[i][1])
            return compare_int64(pairs[i][0], pairs[i][1]);
    return strcmp(a->marks, b->marks);
}
