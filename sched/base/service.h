/* What every service does at its start and end. */
#pragma once

#include "base/error.h"

/* Takes the one argument, the project's folder, and makes it the working directory. Sends
 * g_message and g_warning to standard error, one line each with the time. SIGTERM and SIGINT set
 * service_stopping and interrupt the main thread's blocking call. Exits on bad usage. */
void service_start(int argc, char **argv);

bool service_stopping(void);

/* For a main thread with nothing else to do. */
void service_wait_for_stop(void);

/* Starts a thread to which the stop signals are never delivered. */
GThread *service_thread(const char *name, GThreadFunc run, void *data);

/* Logs the error and returns the exit status for main. */
int service_failed(const GError *error);
