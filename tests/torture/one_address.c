/* ThreadSanitizer knows memory by its address, so it would see no race between two mappings of one
 * file. Linked with --wrap, these give all who map a file the same address. */
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *shared;
static ino_t shared_inode;
static int users;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
void *__real_mmap(void *address, size_t length, int protection, int flags, int file, off_t offset);
int __real_munmap(void *address, size_t length);

void *__wrap_mmap(void *address, size_t length, int protection, int flags, int file, off_t offset)
{
    struct stat status = {0};

    fstat(file, &status);
    pthread_mutex_lock(&lock);
    if (users == 0) {
        shared = __real_mmap(address, length, protection, flags, file, offset);
        shared_inode = status.st_ino;
    }
    void *memory = status.st_ino == shared_inode ? shared : MAP_FAILED;
    users += memory != MAP_FAILED;
    pthread_mutex_unlock(&lock);
    return memory;
}

int __wrap_munmap(void *address, size_t length)
{
    pthread_mutex_lock(&lock);
    int result = --users == 0 ? __real_munmap(address, length) : 0;
    pthread_mutex_unlock(&lock);
    return result;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
