/* The GPU half of the feeder app. Each call that can fail says why on stderr and returns false. */
#pragma once

#include <stdbool.h>

enum wait {
    WAIT_BLOCK,
    WAIT_SPIN,
    WAIT_YIELD
};

#ifdef __cplusplus
extern "C" {
#endif

/* Starts CUDA on the first GPU, and sets how the driver waits for kernels. */
bool kernel_prepare(enum wait wait);

/* Keeps the GPU busy for so long, and returns when it has finished. */
bool kernel_run(double seconds);

#ifdef __cplusplus
}
#endif
