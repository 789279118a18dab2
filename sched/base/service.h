/* What every service does at its start and end. */
#pragma once

#include "base/error.h"

/* Takes the one argument, the project's folder, and makes it the working directory. Sends
 * g_message and g_warning to standard error, as a line of JSON each. SIGTERM and SIGINT set
 * service_stopping and interrupt the main thread's blocking call. Exits on bad usage. */
void service_start_privileged(int argc, char **argv);

/* The same, and then gives up root. For all but the supervisor. */
void service_start(int argc, char **argv);

bool service_stopping(void);

/* For a main thread with nothing else to do. */
void service_wait_for_stop(void);

/* Starts a thread to which the stop signals are never delivered. */
GThread *service_thread(const char *name, GThreadFunc run, void *data);

/* Logs the error and returns the exit status for main. */
int service_failed(const GError *error);

/* Logs a fault that may last, such as a database that is away, when it starts or changes and when
 * it ends, rather than at every attempt. Call it after each attempt, with NULL for a success. */
struct trouble {
    guint message_hash; /* 0 while all is well */
};
void service_note_trouble(struct trouble *trouble, const GError *error);
