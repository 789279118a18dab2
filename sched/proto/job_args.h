/* A job's command line, within what clients pass on to an app unchanged. */
#pragma once

#include "base/error.h"

/* A Unix client has room for 99 words and does not count them. The rest are left for the plan
 * class's and the client's own. */
#define JOB_MAX_ARGS_WORDS 80

/* Appends one argument, quoted so that the client's splitting gives it back. Fails if no quoting
 * does. Windows splits by other rules; with for_windows the result must suit both. */
bool job_args_append(GString *args, const char *word, bool for_windows, GError **error);

/* Fails, with the reason, if a client would change or misread this command line. */
bool job_args_check(const char *args, GError **error);
