/* `health`: 200 or 503, for a load balancer. The parts are asked, since the services may not read
 * their pid files. */
#include "web/health.h"

#include "base/bell.h"
#include "base/layout.h"
#include "db/survey.h"
#include "supervisor/probe.h"
#include "web/gauge.h"
#include "web/web.h"

#define ANSWER_MS 1500
/* The feeder and the life cycle come to their bells after each pass that succeeds. One that is
 * merely slow must not take a node out of service, so until this is over their last answer stands.
 */
#define PASS_SECONDS 10

/* A reading has a value if the part answered. */
static bool note(struct reading *reading, bool answers)
{
    reading->value = answers ? reading : NULL;
    return true;
}

static bool ask_database(const struct inquiry *inquiry, struct reading *reading, GError **error)
{
    return db_ping(inquiry->db, error) && note(reading, true);
}

static bool ask_feeder(const struct inquiry *inquiry G_GNUC_UNUSED, struct reading *reading,
                       GError **error G_GNUC_UNUSED)
{
    return note(reading, bell_is_answered(PATH_FEEDER_BELL, PASS_SECONDS));
}

static bool ask_lifecycle(const struct inquiry *inquiry G_GNUC_UNUSED, struct reading *reading,
                          GError **error G_GNUC_UNUSED)
{
    return note(reading, bell_is_answered(PATH_LIFECYCLE_BELL, PASS_SECONDS));
}

static bool ask_upload(const struct inquiry *inquiry, struct reading *reading,
                       GError **error G_GNUC_UNUSED)
{
    return note(reading, probe_works(inquiry->dir, PART_UPLOAD));
}

static bool ask_scheduler(const struct inquiry *inquiry, struct reading *reading,
                          GError **error G_GNUC_UNUSED)
{
    return note(reading, probe_works(inquiry->dir, PART_SCHEDULER));
}

static struct {
    struct gauge gauge;
    bool may_be_late;
} checks[HEALTH_PARTS] = {
    {{"database", ask_database, .wait_ms = ANSWER_MS}, false},
    {{"scheduler", ask_scheduler, .wait_ms = ANSWER_MS}, false},
    {{"upload", ask_upload, .wait_ms = ANSWER_MS}, false},
    {{"feeder", ask_feeder, .wait_ms = ANSWER_MS}, true},
    {{"lifecycle", ask_lifecycle, .wait_ms = ANSWER_MS}, true},
};

struct health health_check(struct arena *arena)
{
    struct health health = {.up = true};

    for (int i = 0; i < HEALTH_PARTS; i++)
        gauge_prod(&checks[i].gauge);
    for (int i = 0; i < HEALTH_PARTS; i++) {
        struct glance glance = gauge_await(&checks[i].gauge, arena);

        health.parts[i].name = checks[i].gauge.name;
        health.parts[i].up = glance.value && (glance.current || checks[i].may_be_late);
        health.up = health.up && health.parts[i].up;
    }
    return health;
}

static bool show_health(struct web *web, GError **error G_GNUC_UNUSED)
{
    struct health health = health_check(web->arena);

    web->status = health.up ? HTTP_OK : HTTP_UNAVAILABLE;
    g_string_append(web->body, health.up ? "ok" : "failing:");
    for (int i = 0; i < HEALTH_PARTS; i++)
        if (!health.parts[i].up)
            g_string_append_printf(web->body, " %s", health.parts[i].name);
    g_string_append_c(web->body, '\n');
    return true;
}

ROUTE(health, .path = "health", .call = show_health, .without_db = true);
