/* A library for LD_PRELOAD that adds SLOW_SYNC_US microseconds to each sync, as a cloud disk does.
 * It counts them by adding a byte to the file SLOW_SYNC_TALLY. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static void count_sync(void)
{
    const char *path = getenv("SLOW_SYNC_TALLY");
    int tally = path ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;

    if (tally < 0)
        return;
    if (write(tally, ".", 1) != 1)
        abort();
    close(tally);
}

static int sync_slowly(long call, int file)
{
    const char *delay_us = getenv("SLOW_SYNC_US");
    int result = (int)syscall(call, file);
    int cause = errno;

    if (delay_us)
        usleep((useconds_t)strtoul(delay_us, NULL, 10));
    count_sync();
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
