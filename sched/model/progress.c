#include "model/progress.h"

bool mark_is_pending(char mark)
{
    return mark == MARK_FIRST || mark == MARK_PENDING || mark == MARK_TRUSTED || mark == MARK_SPARE;
}

bool mark_awaits_report(char mark)
{
    return mark_is_pending(mark) || mark == MARK_WITHDRAWN || mark == MARK_TIMED_OUT;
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
