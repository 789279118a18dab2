/* A library for LD_PRELOAD that adds SLOW_SYNC_US microseconds to each sync, as a cloud disk does.
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static int sync_slowly(long call, int file)
{
    const char *delay_us = getenv("SLOW_SYNC_US");
    int result = (int)syscall(call, file);
    int cause = errno;

    if (delay_us)
        usleep((useconds_t)strtoul(delay_us, NULL, 10));
    errno = cause;
    return result;
}

int fsync(int fd)
{
    return sync_slowly(SYS_fsync, fd);
}

int fdatasync(int fildes)
{
    return sync_slowly(SYS_fdatasync, fildes);
}
