/* Code-signing keys and signatures, in the text forms that clients and upstream's key files use.
 * The caller frees every string returned. */
#pragma once

#include "base/error.h"

bool signature_make_keys(char **private_key_r, char **public_key_r, GError **error);

/* md5 is that of the file, as 32 lower-case hex digits. Returns a hex block with its dot line. */
char *signature_sign(const char *private_key, const char *md5, GError **error);

/* Returns the signature in its clean form if it matches, and otherwise NULL. */
char *signature_check(const char *public_key, const char *md5, const char *signature,
                      GError **error);
