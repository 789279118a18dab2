/* Keeps a project's logs from filling the disk, whether or not logrotate knows of them. */
#pragma once

#include <glib.h>

#define LOG_LIMIT_INTERVAL (10 * G_TIME_SPAN_MINUTE)

/* For the supervisor, which works in dir. Each log of a gigabyte or more becomes NAME.log.full, in
 * place of any earlier one, and its writer moves to a new file. */
void log_limit_enforce(const char *dir);
