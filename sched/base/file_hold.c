#include "base/file_hold.h"

#include "base/descriptor.h"
#include "base/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

/* With the files that it guards, since machines share those and not their run folders. */
#define PATH_HOLD PATH_UPLOAD "/.hold"
#define OPEN_FLAGS (O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)

int file_hold_take(const char *dir, GError **error)
{
    g_autofree char *path = g_build_filename(dir, PATH_HOLD, NULL);
    /* The services may be another user, and must be able to open it. */
    mode_t mask = umask(0);
    g_auto(Descriptor) file = open(path, OPEN_FLAGS | O_CREAT, 0644);

    umask(mask);
    if (file >= 0 && fcntl(file, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK}) == 0)
        return g_steal_fd(&file);
    fail_errno(error, "cannot lock %s", path);
    return -1;
}

bool file_hold_is_on(void)
{
    g_auto(Descriptor) file = open(PATH_HOLD, OPEN_FLAGS);
    struct flock lock = {.l_type = F_WRLCK};

    if (file < 0)
        return errno != ENOENT;
    return fcntl(file, F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
}
