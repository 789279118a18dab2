/* Reading and copying many files, for inputs and outputs. New files can be read by everyone,
 * whatever the umask. Long work shows progress. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct digest {
    char sha256[65], md5[33];
    int64_t bytes;
};

/* Each takes only a regular file as its source, and does not sync. */
bool filing_digest(const char *path, struct digest *digest_r, GError **error);
bool filing_copy(const char *source, const char *target, struct digest *digest_r, GError **error);
bool filing_gzip(const char *source, const char *target, GError **error);

/* Like filing_copy, or with no target filing_digest, but without the MD5, which takes longest. */
bool filing_sha256(const char *source, const char *target, struct digest *digest_r, GError **error);
