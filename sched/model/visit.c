#include "model/visit.h"

void host_version_touch(struct host_version *record, int64_t now)
{
    if (record->day != now / DAY)
        record->sent_today = 0;
    record->day = now / DAY;
    record->changed = true;
}

struct host_version *visit_find_version(const struct visit *visit, int64_t version_id)
{
    LIST_EACH (record, visit->versions)
        if ((*record)->version_id == version_id)
            return *record;
    return NULL;
}

struct host_version *visit_version(struct visit *visit, int64_t version_id)
{
    struct host_version *record = visit_find_version(visit, version_id);

    if (!record) {
        record = arena_make(visit->arena, struct host_version, 1);
        record->version_id = version_id;
        *LIST_ADD(visit->arena, visit->versions) = record;
    }
    return record;
}

const struct client_version *visit_echo(const struct visit *visit, const struct version *version)
{
    LIST_EACH (echo, visit->request->versions)
        if (echo->number == version->number && g_str_equal(echo->app_name, version->app->name) &&
            g_str_equal(echo->plan_class, version->class_name) &&
            g_str_equal(echo->platform, version->platform))
            return echo;
    return NULL;
}

void visit_say(struct visit *visit, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = arena_own(visit->arena, g_strdup_vprintf(format, args), g_free);
    va_end(args);
    LIST_ADD(visit->arena, visit->reply.messages)->text = text;
}

double visit_random(struct visit *visit)
{
    /* Knuth's 64-bit linear congruential generator; its high bits are the good ones. */
    visit->random = visit->random * 6364136223846793005U + 1442695040888963407U;
    return (double)(visit->random >> 11) / (double)(UINT64_C(1) << 53);
}
