/* The processes of a project, and their files run/NAME.pid and log/NAME.log.
 *
 * A part leads its own process group, and holds its pid file open under a lock for as long as it
 * or one of its workers lives. So a pid file without a lock is stale, and is never acted on. */
#pragma once

#include "base/error.h"
#include "model/settings.h"

#include <sys/types.h>

/* In the order in which they start. */
enum part {
    PART_MARIADB,
    PART_FEEDER,
    PART_LIFECYCLE,
    PART_UPLOAD,
    PART_WEB,
    PART_SCHEDULER,
    PART_NGINX,
    PART_SUPERVISOR, /* keeps all of the above running */
};

const char *part_name(enum part part);

/* Whether these settings have the project run the part itself. */
bool part_is_wanted(enum part part, const struct settings *settings);

/* 0 if the part does not run. */
pid_t part_pid(const char *dir, enum part part);

/* Starts the part as a child, once any earlier one has stopped. dir must be absolute.
 * Returns its pid, or 0 on failure. */
pid_t part_start(const char *dir, enum part part, GError **error);

/* A FastCGI part is given its socket by the process that starts it, which must work in dir. That
 * process keeps the socket open, so requests wait for the part's successor, until it calls this. */
void part_close_socket(enum part part);

/* Returns whether the part ran. */
bool part_signal(const char *dir, enum part part, int signal_number);

/* Asks the part to stop, kills it if it takes too long, and returns once it is gone.
 * Returns whether it ran. */
bool part_stop(const char *dir, enum part part);

/* For a part that has ended and will not be started again. */
void part_remove_pid_file(const char *dir, enum part part);

/* Sets an error that says what went wrong and quotes the end of the part's log. Returns false. */
bool part_fail(const char *dir, enum part part, const char *what, GError **error);
