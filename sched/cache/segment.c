#include "cache/segment.h"

#include "base/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define UNPUBLISHED ".new"

static bool map_file(struct mapping *mapping_r, int file)
{
    struct stat status;
    void *memory = MAP_FAILED;

    if (fstat(file, &status) == 0 && status.st_size == sizeof(struct segment))
        memory = mmap(NULL, sizeof(struct segment), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory == MAP_FAILED)
        return false;
    *mapping_r = (struct mapping){memory, file, status.st_ino};
    return true;
}

bool mapping_create(struct mapping *mapping_r, const char *path, GError **error)
{
    g_autofree char *unpublished = g_strconcat(path, UNPUBLISHED, NULL);

    unlink(unpublished);
    int file = open(unpublished, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    /* Allocated now, so that a full disk is an error here and not a SIGBUS later. */
    if (file < 0 || (errno = posix_fallocate(file, 0, sizeof(struct segment))) != 0 ||
        !mapping_lock_owner(&(struct mapping){.file = file}, FEEDER_OWNER) ||
        !map_file(mapping_r, file)) {
        fail_errno(error, "cannot make %s", unpublished);
        if (file >= 0)
            close(file);
        return false;
    }
    mapping_r->segment->magic = SEGMENT_MAGIC;
    return true;
}

bool mapping_publish(const char *path, GError **error)
{
    g_autofree char *unpublished = g_strconcat(path, UNPUBLISHED, NULL);

    return rename(unpublished, path) == 0 || fail_errno(error, "cannot make %s", path);
}

bool mapping_open(struct mapping *mapping_r, const char *path)
{
    int file = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);

    if (file < 0)
        return false;
    if (!map_file(mapping_r, file))
        close(file);
    else if (mapping_r->segment->magic == SEGMENT_MAGIC)
        return true;
    else
        mapping_close(mapping_r);
    return false;
}

void mapping_close(struct mapping *mapping)
{
    if (!mapping->segment)
        return;
    munmap(mapping->segment, sizeof *mapping->segment);
    close(mapping->file);
    mapping->segment = NULL;
}

bool mapping_is_current(const struct mapping *mapping, const char *path)
{
    struct stat status;

    return mapping->segment && stat(path, &status) == 0 && status.st_ino == mapping->inode &&
           status.st_size == sizeof(struct segment) && mapping->segment->magic == SEGMENT_MAGIC;
}

static struct flock owner_byte(uint32_t owner)
{
    return (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = owner, .l_len = 1};
}

bool mapping_lock_owner(const struct mapping *mapping, uint32_t owner)
{
    struct flock lock = owner_byte(owner);

    return fcntl(mapping->file, F_OFD_SETLK, &lock) == 0;
}

bool mapping_owner_lives(const struct mapping *mapping, uint32_t owner)
{
    struct flock lock = owner_byte(owner);

    return fcntl(mapping->file, F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
}

bool futex_wait(_Atomic uint32_t *futex, uint32_t seen, int64_t until_us)
{
    while (*futex == seen) {
        int64_t left_us = until_us - g_get_monotonic_time();
        struct timespec left = {left_us / G_USEC_PER_SEC, left_us % G_USEC_PER_SEC * 1000};

        if (left_us <= 0)
            return false;
        syscall(SYS_futex, futex, FUTEX_WAIT, seen, &left, NULL, 0);
    }
    return true;
}

void futex_wake(_Atomic uint32_t *futex)
{
    syscall(SYS_futex, futex, FUTEX_WAKE, G_MAXINT, NULL, NULL, 0);
}

static uint32_t checksum(uint32_t before, const void *bytes, size_t length)
{
    uint64_t hash = hash_bytes(HASH_START ^ before, bytes, length);

    return (uint32_t)(hash ^ hash >> 32);
}

uint32_t lane_checksum(uint32_t serial, const struct lane_key *key)
{
    return checksum(serial, key, sizeof *key);
}

uint32_t brief_checksum(uint32_t of_lane, const struct job_brief *brief)
{
    return checksum(of_lane, brief, offsetof(struct job_brief, barred));
}

uint32_t slot_checksum(uint32_t of_brief, const char *text, size_t text_bytes)
{
    return checksum(of_brief, text, text_bytes);
}
