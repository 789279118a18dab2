/* Stands in for NVIDIA's driver, with just the calls by which a BOINC client finds GPUs.
 * STAND_IN_GPUS says how many there are. */
#include <stdio.h>
#include <stdlib.h>

#define UNUSED __attribute__((unused))
#define MEMORY_BYTES (8ULL << 30)

enum {
    CLOCK_KHZ = 13,
    MULTIPROCESSORS = 16,
    PCI_BUS = 33,
    MAJOR = 75,
    MINOR = 76
};

int cuInit(unsigned flags UNUSED)
{
    return 0;
}

int cuDriverGetVersion(int *version)
{
    *version = 12020;
    return 0;
}

int cuDeviceGetCount(int *count)
{
    const char *gpus = getenv("STAND_IN_GPUS");

    *count = gpus ? atoi(gpus) : 1;
    return 0;
}

int cuDeviceGet(int *device, int number)
{
    *device = number;
    return 0;
}

int cuDeviceGetName(char *name, int bytes, int device UNUSED)
{
    snprintf(name, bytes, "Stand-in GPU");
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    static const int values[] = {
        [CLOCK_KHZ] = 1500000, [MULTIPROCESSORS] = 28, [MAJOR] = 8, [MINOR] = 6};

    *value = attribute == PCI_BUS ? device + 1 : attribute <= MINOR ? values[attribute] : 0;
    return 0;
}

int cuDeviceComputeCapability(int *major, int *minor, int device)
{
    cuDeviceGetAttribute(major, MAJOR, device);
    return cuDeviceGetAttribute(minor, MINOR, device);
}

int cuDeviceTotalMem_v2(size_t *bytes, int device UNUSED)
{
    *bytes = MEMORY_BYTES;
    return 0;
}

int cuMemGetInfo_v2(size_t *free_bytes, size_t *total_bytes)
{
    *free_bytes = *total_bytes = MEMORY_BYTES;
    return 0;
}

int cuDeviceTotalMem(size_t *bytes, int device) __attribute__((alias("cuDeviceTotalMem_v2")));
int cuMemGetInfo(size_t *free_bytes, size_t *total_bytes) __attribute__((alias("cuMemGetInfo_v2")));

int cuCtxCreate(void **context, unsigned flags UNUSED, int device UNUSED)
{
    *context = NULL;
    return 0;
}

int cuCtxDestroy(void *context UNUSED)
{
    return 0;
}

/* The client wants these two to exist, and never calls them. */
int cuMemAlloc(void)
{
    abort();
}

int cuMemFree(void)
{
    abort();
}
