#include "base/bell.h"

#include "base/descriptor.h"
#include "base/patience.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

int bell_listen(const char *path, GError **error)
{
    /* Opened for writing too, so that poll does not report a hang-up between ringers. */
    int bell = mkfifo(path, 0600) == 0 || errno == EEXIST
                   ? open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)
                   : -1;

    if (bell < 0)
        fail_errno(error, "cannot listen on %s", path);
    return bell;
}

bool bell_wait(int bell, int timeout_ms)
{
    char rings[4096];

    if (poll(&(struct pollfd){.fd = bell, .events = POLLIN}, 1, timeout_ms) <= 0)
        return false;
    while (read(bell, rings, sizeof rings) == sizeof rings)
        continue;
    return true;
}

static bool ring(int bell)
{
    struct stat status;

    return bell >= 0 && fstat(bell, &status) == 0 && S_ISFIFO(status.st_mode) &&
           (write(bell, "", 1) == 1 || errno == EAGAIN);
}

/* Root rings too, in a folder where the services' user could plant a link. */
static int open_to_ring(const char *path)
{
    return open(path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

bool bell_ring(const char *path)
{
    g_auto(Descriptor) bell = open_to_ring(path);

    return ring(bell);
}

/* Others may ring all the while, so any fall in the count of unread rings is an answer. */
bool bell_is_answered(const char *path, int seconds)
{
    g_auto(Descriptor) bell = open_to_ring(path);
    struct patience patience = patience_of(seconds);

    if (!ring(bell))
        return false;
    for (int before = 1, unread; ioctl(bell, FIONREAD, &unread) == 0; before = unread) {
        if (unread < before)
            return true;
        if (!patience_pause(patience))
            break;
    }
    return false;
}
