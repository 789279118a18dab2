/* Passwords, and the keys that depend on them.
 *
 * A password comes in three forms: as it is typed; as the passwd_hash that clients send, which
 * depends on the address; and as it is stored, which is bcrypt of that hash. */
#pragma once

#include "account/refusal.h"
#include "base/arena.h"
#include "model/settings.h"

#include <stdint.h>

/* MD5 of the two joined, in hex: the protocol's way to derive one value from another. */
const char *password_md5(struct arena *arena, const char *first, const char *second);

/* The passwd_hash of a typed password. The address may be as typed. */
const char *password_client_hash(struct arena *arena, const char *typed, const char *email);

/* Whether a typed password will do as a new one. */
bool password_check_new(const struct settings *settings, const char *typed, GError **error);

/* The next two take tens of milliseconds. Call them outside transactions. */

/* The form to store, or NULL. */
const char *password_protect(struct arena *arena, const char *passwd_hash, GError **error);

/* Takes as long when stored is "", which nothing matches. */
bool password_matches(const char *stored, const char *passwd_hash);

/* Whether password_protect would give a form of another kind or cost. */
bool password_is_outdated(const char *stored);

/* Three columns of an account. */
struct credentials {
    const char *password, *weak_key, *feed_token;
};

/* Derives the keys as upstream does, so `stored` may also be upstream's user.passwd_hash, and the
 * password and keys that its volunteer holds go on working. If that field is in no form that can be
 * checked, the password is "". Quick. */
struct credentials password_credentials(struct arena *arena, int64_t account_id,
                                        const char *authenticator, const char *stored);
