#include "supervisor/confine.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SCRATCH_PARENT "/var/lib/tender"

/* Where root lacks this right too, the check of the ports has said so. */
static void keep_low_ports(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    __u32 right = CAP_TO_MASK(CAP_NET_BIND_SERVICE);
    struct __user_cap_data_struct sets[2] = {{right, right, right}};

    syscall(SYS_capset, &header, sets);
    prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_NET_BIND_SERVICE, 0, 0);
}

bool confine_child(struct service_user user, bool low_ports)
{
    if (prctl(PR_SET_KEEPCAPS, low_ports) != 0 || !service_user_become(user))
        return false;
    if (low_ports)
        keep_low_ports();
    return true;
}

static const char *scratch_path(struct arena *arena, const char *dir)
{
    struct stat folder = {0};

    stat(dir, &folder);
    return arena_printf(arena, SCRATCH_PARENT "/tmp-%lu-%lu", folder.st_dev, folder.st_ino);
}

static bool make_folder(const char *path, mode_t mode)
{
    return mkdir(path, mode) == 0 ? chmod(path, mode) == 0 : errno == EEXIST;
}

const char *confine_make_scratch(struct arena *arena, const char *dir, struct service_user user,
                                 GError **error)
{
    const char *path = scratch_path(arena, dir);

    if (make_folder(SCRATCH_PARENT, 0755) && make_folder(path, 0700) &&
        lchown(path, user.uid, user.gid) == 0)
        return path;
    fail_errno(error, "cannot make %s for MariaDB's temporary tables", path);
    return NULL;
}

void confine_remove_scratch(const char *dir)
{
    g_autoptr(Arena) arena = arena_new();

    rmdir(scratch_path(arena, dir));
}
