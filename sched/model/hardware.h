/* What a host really has, from the odd ways in which hosts describe it. Versions are numbers in the
 * forms that docs/plan-classes.md gives. Each function returns 0 for what it cannot tell. */
#pragma once

#include "model/host.h"

/* "a.b.c..." as a * 10000 + b * 100 + c. A missing part is 0, and one above 99 counts as 99. */
int dotted_version(const char *text);

bool host_runs(const struct host *host, const char *os_name);
double host_os_version(const struct host *host);
int host_android_version(const struct host *host);
int host_libc_version(const struct host *host);
bool host_has_feature(const struct host *host, const char *feature);

/* These two are always believable, and so never 0. */
double host_cpu_flops(const struct host *host);
double gpu_peak_flops(const struct gpu *gpu);

/* As gpu->vendor, but it knows an Apple GPU that a client before 8.0 lists as another device. */
enum gpu_vendor gpu_true_vendor(const struct gpu *gpu);

double gpu_memory_bytes(const struct gpu *gpu);
int gpu_capability(const struct gpu *gpu);
double gpu_driver_version(const struct host *host, const struct gpu *gpu);

int opencl_version(const struct opencl_device *device);
double opencl_revision(const struct opencl_device *device);
