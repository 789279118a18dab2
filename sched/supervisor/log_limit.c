#include "supervisor/log_limit.h"

#include "base/descriptor.h"
#include "base/layout.h"
#include "supervisor/part.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

#define MOST_LOG_BYTES (1 << 30)

/* The services cannot make files in log/, so the new one is made for them. */
static bool set_aside(const char *path, const struct stat *status)
{
    g_autofree char *full = g_strconcat(path, ".full", NULL);

    if (rename(path, full) != 0)
        return false;
    g_auto(Descriptor) log = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0640);

    return log >= 0 && fchown(log, status->st_uid, status->st_gid) == 0;
}

void log_limit_enforce(const char *dir)
{
    g_autoptr(GDir) folder = g_dir_open(PATH_LOG, 0, NULL);

    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(PATH_LOG, name, NULL);
        struct stat status;

        /* MariaDB cannot move to a new file. */
        if (!g_str_has_suffix(name, ".log") || g_str_equal(name, "mariadb.log") ||
            lstat(path, &status) != 0 || status.st_size < MOST_LOG_BYTES)
            continue;
        if (set_aside(path, &status))
            part_signal(dir, PART_NGINX, SIGUSR1);
        else
            g_warning("cannot set %s aside: %s", path, g_strerror(errno));
    }
}
