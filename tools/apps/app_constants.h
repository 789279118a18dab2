/* An input template's constant files, which the project itself serves. */
#pragma once

#include "tools/files/download_set.h"

/* Finds each one by its physical name: among files (which may be NULL), beside the template, or in
 * download/. Adds it to downloads, and records its size and MD5 in its slot. */
bool app_constants_add(struct input_template *input, const char *template_path, char **files,
                       struct download_set *downloads, GError **error);
