/* The permit to upload one file. The scheduler sends it as the file's xml_signature, the client
 * echoes it, and the upload service checks it without asking the database. */
#pragma once

#include "base/text.h"

#define UPLOAD_TOKEN_DIGITS 64

struct upload_token {
    char text[UPLOAD_TOKEN_DIGITS + 1];
};

struct upload_token upload_token_make(const char *secret, const char *name, int64_t max_bytes);

/* Takes the same time wherever the first wrong digit is. */
bool upload_token_matches(const char *secret, const char *name, int64_t max_bytes,
                          const char *token);
