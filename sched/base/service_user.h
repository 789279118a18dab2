/* The unprivileged user that a project's services run as, if root starts them.
 * docs/security.md says what belongs to whom. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#define SERVICE_USER_NAME "tender"

struct service_user {
    uid_t uid;
    gid_t gid;
    gid_t further_gid; /* or 0 */
};

/* Returns false unless this process is root's. If it is, and the user has gone, it exits rather
 * than let a service run as root. */
bool service_user_find(struct service_user *user_r);

/* Gives up root for good. May be called between fork and exec. Sets errno on failure. */
bool service_user_become(struct service_user user);

/* For a service that has just entered its project's folder, and has no threads yet. From here on
 * it may be unable to reach that folder by an absolute path. Exits on failure. */
void service_user_assume(void);
