#include "base/service_user.h"

#include <errno.h>
#include <glib.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

bool service_user_find(struct service_user *user_r)
{
    if (geteuid() != 0)
        return false;
    const struct passwd *entry = getpwnam(SERVICE_USER_NAME);

    if (!entry) {
        g_warning("there is no user " SERVICE_USER_NAME "; `tender reload` makes it");
        exit(EXIT_FAILURE);
    }
    *user_r = (struct service_user){.uid = entry->pw_uid, .gid = entry->pw_gid};
    return true;
}

bool service_user_become(struct service_user user)
{
    return setgroups(user.further_gid ? 1 : 0, &user.further_gid) == 0 && setgid(user.gid) == 0 &&
           setuid(user.uid) == 0;
}

void service_user_assume(void)
{
    struct service_user user;

    if (!service_user_find(&user))
        return;
    if (!service_user_become(user)) {
        g_warning("cannot become user %u: %s", user.uid, g_strerror(errno));
        exit(EXIT_FAILURE);
    }
    /* Nothing was read as root, so a core dump or a debugger can give nothing away. */
    prctl(PR_SET_DUMPABLE, 1);
    /* GIO and shells make paths absolute with this. */
    g_autofree char *here = g_strdup_printf("/proc/%d/cwd", getpid());

    g_setenv("PWD", here, TRUE);
    g_setenv("HOME", "/nonexistent", TRUE);
    g_setenv("USER", SERVICE_USER_NAME, TRUE);
    g_setenv("LOGNAME", SERVICE_USER_NAME, TRUE);
    g_unsetenv("TMPDIR");
}
