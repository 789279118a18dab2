/* A library for LD_PRELOAD that brings faults about in a project's own processes. Its switches are
 * files in the folder TORTURE_DIR:
 *
 *   PROGRAM.POINT         that program is killed at that crash point
 *   PROGRAM.lose-commit   a commit goes through, and the connection breaks before its answer
 *   PROGRAM.fake-commit   a commit is reported and rolled back: a fault that the checks must find
 *   disk-full             while it exists, no file of Tender's or table of MariaDB's can grow
 *   clock                 a link to the seconds that are added to Tender's wall clock
 *
 * The first three act once, and are then deleted. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mysql.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

struct path {
    char text[PATH_MAX];
};

static struct path switch_path(const char *prefix, const char *dot, const char *name)
{
    struct path path;

    snprintf(path.text, sizeof path.text, "%s/%s%s%s", getenv("TORTURE_DIR"), prefix, dot, name);
    return path;
}

static bool is_tender(void)
{
    return strncmp(program_invocation_short_name, "tender", strlen("tender")) == 0;
}

static bool fires(const char *name)
{
    int cause = errno;
    bool fired = unlink(switch_path(program_invocation_short_name, ".", name).text) == 0;

    errno = cause;
    return fired;
}

void tender_crash_hook(const char *point)
{
    if (fires(point))
        raise(SIGKILL);
}

int mysql_real_query(MYSQL *mysql, const char *q, unsigned long length)
{
    size_t word = strlen("COMMIT");
    bool commits = length >= word && memcmp(q + length - word, "COMMIT", word) == 0;

    if (commits && fires("fake-commit"))
        return REAL(mysql_real_query)(mysql, "ROLLBACK", strlen("ROLLBACK"));
    if (!commits || !fires("lose-commit"))
        return REAL(mysql_real_query)(mysql, q, length);
    for (int status = REAL(mysql_real_query)(mysql, q, length); status == 0;) {
        mysql_free_result(mysql_store_result(mysql));
        status = mysql_next_result(mysql);
    }
    shutdown(mysql_get_socket(mysql), SHUT_RDWR);
    return REAL(mysql_real_query)(mysql, "DO 0", strlen("DO 0"));
}

/* Sets errno if so. */
static bool disk_is_full(void)
{
    int cause = errno;
    bool full = access(switch_path("", "", "disk-full").text, F_OK) == 0;

    errno = full ? ENOSPC : cause;
    return full;
}

/* Logs still grow, so that a failure can be read. */
ssize_t write(int fd, const void *buf, size_t n)
{
    struct stat status;

    if (fd > STDERR_FILENO && is_tender() && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
        disk_is_full())
        return -1;
    return REAL(write)(fd, buf, n);
}

int mkdir(const char *path, mode_t mode)
{
    return access(path, F_OK) != 0 && disk_is_full() ? -1 : REAL(mkdir)(path, mode);
}

int link(const char *from, const char *to)
{
    return disk_is_full() ? -1 : REAL(link)(from, to);
}

int posix_fallocate(int fd, off_t offset, off_t len)
{
    return disk_is_full() ? ENOSPC : REAL(posix_fallocate)(fd, offset, len);
}

int posix_fallocate64(int fd, off64_t offset, off64_t len)
{
    return posix_fallocate(fd, offset, len);
}

int fallocate64(int fd, int mode, off64_t offset, off64_t len)
{
    return mode == 0 && disk_is_full() ? -1 : REAL(fallocate64)(fd, mode, offset, len);
}

static time_t clock_step(void)
{
    char digits[32] = "";
    int cause = errno;

    if (is_tender() && readlink(switch_path("", "", "clock").text, digits, sizeof digits - 1) < 0)
        errno = cause;
    return strtol(digits, NULL, 10);
}

/* GLib reads the wall clock with this. */
int gettimeofday(struct timeval *restrict tv, void *restrict tz)
{
    struct timespec now;

    (void)tz;
    clock_gettime(CLOCK_REALTIME, &now);
    *tv = (struct timeval){now.tv_sec + clock_step(), now.tv_nsec / 1000};
    return 0;
}
