#include "base/service_user.h"

#include "base/layout.h"

#include <errno.h>
#include <glib.h>
#include <grp.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

bool service_user_find(const char *dir, struct service_user *user_r)
{
    g_autofree char *path = g_build_filename(dir, PATH_UPLOAD, NULL);
    struct stat status;

    if (geteuid() != 0 || stat(path, &status) != 0)
        return false;
    *user_r = (struct service_user){status.st_uid, status.st_gid};
    return status.st_uid != 0;
}

bool service_user_become(struct service_user user)
{
    return setgroups(0, NULL) == 0 && setgid(user.gid) == 0 && setuid(user.uid) == 0;
}

void service_user_assume(void)
{
    struct service_user user;

    if (!service_user_find(".", &user))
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
