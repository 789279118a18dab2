/* A kernel that watches the GPU's clock, so that it takes the same time on any card. */
#include "kernel.h"

#include <stdio.h>

static __device__ unsigned long long nanoseconds(void)
{
    unsigned long long now;

    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

static __global__ void stay_busy(unsigned long long duration)
{
    unsigned long long start = nanoseconds();

    while (nanoseconds() - start < duration)
        continue;
}

static bool succeeded(cudaError_t status)
{
    if (status != cudaSuccess)
        fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(status));
    return status == cudaSuccess;
}

bool kernel_prepare(enum wait wait)
{
    unsigned flags = wait == WAIT_BLOCK  ? cudaDeviceScheduleBlockingSync
                     : wait == WAIT_SPIN ? cudaDeviceScheduleSpin
                                         : cudaDeviceScheduleYield;

    return succeeded(cudaSetDeviceFlags(flags)) && kernel_run(0);
}

bool kernel_run(double seconds)
{
    stay_busy<<<1, 32>>>((unsigned long long)(seconds * 1e9));
    return succeeded(cudaGetLastError()) && succeeded(cudaDeviceSynchronize());
}
