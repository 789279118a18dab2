/* Names and URLs of files that reach a client. */
#pragma once

#include <stdbool.h>

/* Whether an app may open a file by this name. It may lie in a subfolder of the task's. */
#define OPEN_NAME_RULE "use up to 200 bytes, with no '..', no leading / and none of <>&%\\"
bool file_is_open_name(const char *name);

/* Whether a client can fetch this, with room for ".gz" after it. */
#define URL_RULE "use an http or https URL of up to 250 bytes with no spaces"
bool file_is_url(const char *url);

/* Whether a client may store a file under this name: names as for jobs, perhaps joined by "/". */
bool file_is_physical_name(const char *name);
