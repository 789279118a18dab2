/* A command's hold on the supervisor.
 *
 * The supervisor keeps the project's MariaDB running while the project is up or any command is
 * its guest, and the other parts only while the project is up. A guest holds a shared lock, so
 * the supervisor stops after the last one however that one ends. dir is always absolute. */
#pragma once

#include "base/error.h"
#include "model/settings.h"

#include <signal.h>

/* Tells the supervisor to look at PATH_SERVING. It does no harm to one that is still starting. */
#define SUPERVISOR_NUDGE SIGURG

/* Has it give way to the installed program, which takes over MariaDB and nginx as they run, and
 * starts each of the other parts anew. */
#define SUPERVISOR_RENEW SIGUSR2

/* Each waits for its lock and returns the descriptor that holds it, or -1. */
int control_lock(const char *dir, GError **error);
int control_guest_arrive(const char *dir, GError **error);

/* Closes guest. If that leaves the supervisor nothing to do, returns once it has stopped. */
void control_guest_leave(const char *dir, int guest);

/* For the supervisor: blocks until there are no guests. Returns whether the project is down, and
 * if so keeps new guests waiting until this process ends. */
bool control_outlast_guests(const char *dir);

bool control_is_serving(const char *dir); /* whether it is meant to be */
bool control_is_up(const char *dir);      /* and has a supervisor to see to that */

/* For a guest: returns once the project's own MariaDB, if it has one, takes connections. */
bool control_reach_database(const char *dir, const struct settings *settings, GError **error);

/* The rest are for a holder of control_lock, and the first two for a guest as well. */

/* Starts the supervisor if there is none, and waits for the database. */
bool control_supervise(const char *dir, const struct settings *settings, GError **error);
bool control_serve(const char *dir, GError **error);

/* Renews the supervisor of a project that is up. Returns once it has replaced every service. */
bool control_renew(const char *dir, GError **error);

/* Stops every part, with or without a supervisor. Returns whether any ran. */
bool control_stop(const char *dir);
