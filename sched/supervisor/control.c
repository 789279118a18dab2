#include "supervisor/control.h"

#include "base/descriptor.h"
#include "base/layout.h"
#include "base/patience.h"
#include "supervisor/ownership.h"
#include "supervisor/part.h"
#include "supervisor/paths.h"
#include "supervisor/probe.h"

#include <fcntl.h>
#include <sys/file.h>

/* A first start may have a crash to recover from. A project that is up should answer soon. */
#define DATABASE_START_SECONDS 600
#define DATABASE_RESTART_SECONDS 15
#define RENEW_SECONDS 120

static int take_lock(const char *dir, const char *name, int how, GError **error)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    g_auto(Descriptor) lock = ownership_open(path, O_RDONLY | O_CREAT);

    if (lock >= 0 && flock(lock, how) == 0)
        return g_steal_fd(&lock);
    fail_errno(error, "cannot lock %s", path);
    return -1;
}

int control_lock(const char *dir, GError **error)
{
    return take_lock(dir, PATH_CONTROL_LOCK, LOCK_EX, error);
}

int control_guest_arrive(const char *dir, GError **error)
{
    return take_lock(dir, PATH_GUEST_LOCK, LOCK_SH, error);
}

bool control_is_serving(const char *dir)
{
    g_autofree char *path = g_build_filename(dir, PATH_SERVING, NULL);
    g_auto(Descriptor) mark = ownership_open(path, O_RDONLY);

    return mark >= 0;
}

bool control_is_up(const char *dir)
{
    return part_pid(dir, PART_SUPERVISOR) && control_is_serving(dir);
}

static void end_serving(const char *dir)
{
    g_autofree char *path = g_build_filename(dir, PATH_SERVING, NULL);

    unlink(path);
}

void control_guest_leave(const char *dir, int guest)
{
    /* Failing means that other guests remain, or that the supervisor has the lock and is stopping,
     * which a shared lock waits out. */
    if (flock(guest, LOCK_EX | LOCK_NB) != 0)
        flock(guest, LOCK_SH);
    else if (!control_is_serving(dir))
        part_stop(dir, PART_SUPERVISOR);
    close(guest);
}

bool control_outlast_guests(const char *dir)
{
    int lock = take_lock(dir, PATH_GUEST_LOCK, LOCK_EX, NULL);

    if (!control_is_serving(dir))
        return true;
    close(lock);
    return false;
}

static bool await_database(const char *dir, GError **error)
{
    struct patience patience =
        patience_of(control_is_serving(dir) ? DATABASE_RESTART_SECONDS : DATABASE_START_SECONDS);

    while (!probe_database_greets(dir)) {
        if (!part_pid(dir, PART_SUPERVISOR) || !patience_pause(patience))
            return part_fail(dir, PART_MARIADB, "is not running", error);
    }
    return true;
}

bool control_supervise(const char *dir, const struct settings *settings, GError **error)
{
    if (!part_pid(dir, PART_SUPERVISOR)) {
        control_stop(dir);
        if (!part_start(dir, PART_SUPERVISOR, error))
            return false;
    }
    return !settings_own_database(settings) || await_database(dir, error);
}

bool control_reach_database(const char *dir, const struct settings *settings, GError **error)
{
    /* It may run without a supervisor, if that was killed; the project then serves on as it is. */
    if (!settings_own_database(settings) || probe_database_greets(dir))
        return true;
    g_auto(Descriptor) lock = control_lock(dir, error);
    return lock >= 0 && control_supervise(dir, settings, error);
}

bool control_serve(const char *dir, GError **error)
{
    g_autofree char *path = g_build_filename(dir, PATH_SERVING, NULL);

    return g_file_set_contents(path, "", 0, error) &&
           (part_signal(dir, PART_SUPERVISOR, SUPERVISOR_NUDGE) ||
            part_fail(dir, PART_SUPERVISOR, "has stopped", error));
}

bool control_renew(const char *dir, GError **error)
{
    pid_t old[PART_NGINX];
    struct patience patience = patience_of(RENEW_SECONDS);

    for (enum part part = PART_FEEDER; part < PART_NGINX; part++)
        old[part] = part_pid(dir, part);
    part_signal(dir, PART_SUPERVISOR, SUPERVISOR_RENEW);
    for (enum part part = PART_FEEDER; part < PART_NGINX; part++) {
        while (old[part] && part_pid(dir, part) == old[part]) {
            /* One that does not catch the signal ends, and leaves its parts running. */
            if (!part_pid(dir, PART_SUPERVISOR) && !part_start(dir, PART_SUPERVISOR, error))
                return false;
            if (!patience_pause(patience))
                return part_fail(dir, PART_SUPERVISOR, "does not replace the services", error);
        }
    }
    return true;
}

bool control_stop(const char *dir)
{
    bool ran = false;

    for (int part = PART_SUPERVISOR; part >= 0; part--) {
        ran |= part_stop(dir, (enum part)part);
        part_remove_pid_file(dir, (enum part)part);
    }
    end_serving(dir);
    return ran;
}
