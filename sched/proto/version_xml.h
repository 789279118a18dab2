/* Reads the version.xml of a folder in an apps/ tree. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "model/catalog.h"

/* Adds to version its flags, file prefix, API version and listed files. A file gets its name, open
 * name, URLs and flags, and a gzipped_bytes of 1 if it is to be compressed. Strings go in arena.
 * An error names the line and the cause. */
bool version_xml_parse(struct arena *arena, struct span text, struct version *version,
                       GError **error);
