/* What a plan class asks of a GPU, or of OpenCL on the CPU. */
#include "policy/plan_class_checks.h"

#include "base/text.h"
#include "model/hardware.h"
#include "model/platform.h"

/* Hopper (9.0) and everything since run neither 32-bit CUDA nor 32-bit OpenCL programs. */
#define LAST_32_BIT_CAPABILITY 809

bool plan_class_uses(const struct plan_class *plan, const struct gpu *gpu)
{
    if (!gpu || !plan_class_is_gpu(plan))
        return !gpu && !plan_class_is_gpu(plan);
    if (plan->gpu_vendor != GPU_OTHER)
        return gpu_true_vendor(gpu) == plan->gpu_vendor;

    /* Before 8.0 an Apple GPU's type was its model, and classes were written for that. */
    const char *old_type = gpu->vendor == GPU_APPLE ? gpu->model : gpu->type;

    if (plan->gpu_pattern.compiled)
        return pattern_matches(&plan->gpu_pattern, gpu->type) ||
               (old_type != gpu->type && pattern_matches(&plan->gpu_pattern, old_type));
    return g_ascii_strcasecmp(plan->gpu_type, old_type) == 0;
}

static bool needs_cuda(const struct plan_class *plan)
{
    return plan->cuda || plan->hint == HINT_CUDA;
}

static bool needs_opencl(const struct plan_class *plan)
{
    return plan->opencl || plan->hint == HINT_OPENCL;
}

/* A device whose version cannot be read is given the benefit of the doubt. */
static bool check_opencl(const struct plan_class *plan, const struct opencl_device *device,
                         struct refusal *why_r)
{
    int version = opencl_version(device);

    if (version > 0 && (!plan_needs_range(plan->opencl_version, version, "an OpenCL version",
                                          UNIT_VERSION_2, why_r) ||
                        !plan_needs_range(plan->opencl_revision, opencl_revision(device),
                                          "an OpenCL driver revision", UNIT_NUMBER, why_r)))
        return false;
    return plan_needs(!plan->doubles || device->double_fp_config > 0,
                      "OpenCL with double precision", NULL, why_r);
}

bool plan_check_opencl_cpu(const struct plan_class *plan, const struct host *host,
                           struct refusal *why_r)
{
    const char *vendor = plan->opencl_cpu_vendor;

    plan_needs(false,
               *vendor ? "an OpenCL driver for the CPU from" : "an OpenCL driver for the CPU",
               *vendor ? vendor : NULL, why_r);
    LIST_EACH (device, host->opencl_cpus)
        if (g_str_has_prefix(device->vendor, vendor) && check_opencl(plan, device, why_r))
            return true;
    return false;
}

static bool check_nvidia(const struct plan_class *plan, const struct plan_query *query,
                         const struct gpu *gpu, struct refusal *why_r)
{
    int capability = gpu_capability(gpu);

    if (needs_cuda(plan) && (!plan_needs(gpu->have_cuda, "a GPU driver with CUDA", NULL, why_r) ||
                             !plan_needs_range(plan->cuda_version, gpu->nvidia.cuda_version,
                                               "a CUDA version", UNIT_CUDA, why_r)))
        return false;
    return plan_needs_range(plan->capability, capability, "a compute capability", UNIT_VERSION_2,
                            why_r) &&
           (platform_is_64_bit(query->platform) ||
            plan_needs_range((struct range){0, LAST_32_BIT_CAPABILITY}, capability,
                             "a GPU that runs 32-bit programs, with a compute capability",
                             UNIT_VERSION_2, why_r));
}

static bool check_amd(const struct plan_class *plan, const struct gpu *gpu, struct refusal *why_r)
{
    return plan_needs(plan->hint != HINT_CAL || gpu->have_cal, "a GPU driver with CAL",
                      "(clients ask this of a class with \"ati\" in its name)", why_r) &&
           plan_needs(!plan->ati_runtime || gpu->amd.ati_runtime, "the aticalrt library", NULL,
                      why_r) &&
           plan_needs(!plan->amd_runtime || gpu->amd.amd_runtime, "the amdcalrt library", NULL,
                      why_r) &&
           plan_needs(!plan->without_opencl || !gpu->have_opencl, "a GPU driver without OpenCL",
                      NULL, why_r) &&
           plan_needs_range(plan->cal_target, gpu->amd.target, "a CAL target", UNIT_NUMBER, why_r);
}

static bool check_vendor(const struct plan_class *plan, const struct plan_query *query,
                         const struct gpu *gpu, struct refusal *why_r)
{
    switch (gpu_true_vendor(gpu)) {
    case GPU_NVIDIA:
        return check_nvidia(plan, query, gpu, why_r);
    case GPU_AMD:
        return check_amd(plan, gpu, why_r);
    case GPU_APPLE:
        return plan_needs_range(plan->metal_support, gpu->metal_support, "a Metal level",
                                UNIT_NUMBER, why_r);
    case GPU_INTEL:
    case GPU_OTHER:
        break;
    }
    return true;
}

/* On Windows a container reaches the GPU through WSL, which has drivers of its own. */
static bool is_in_wsl(const struct plan_class *plan, const struct host *host, const struct gpu *gpu)
{
    static const char *const names[GPU_OTHER + 1] = {
        [GPU_NVIDIA] = "nvidia", [GPU_AMD] = "amd", [GPU_INTEL] = "intel"};
    const char *name = names[gpu->vendor] ? names[gpu->vendor] : gpu->type;

    LIST_EACH (distro, host->wsl_distros)
        LIST_EACH (inner, distro->gpus)
            if (g_str_equal(inner->name, name) && (inner->has_cuda || !needs_cuda(plan)) &&
                (inner->has_opencl || !needs_opencl(plan)))
                return true;
    return false;
}

bool plan_check_gpu(const struct plan_class *plan, const struct plan_query *query,
                    const struct gpu *gpu, struct refusal *why_r)
{
    double driver = range_is_set(plan->driver_version) ? gpu_driver_version(query->host, gpu) : 0;

    if (plan->docker && host_runs(query->host, "Windows") &&
        !plan_needs(is_in_wsl(plan, query->host, gpu), "a WSL distribution that can use the GPU",
                    NULL, why_r))
        return false;
    if (needs_opencl(plan) &&
        (!plan_needs(gpu->have_opencl, "a GPU driver with OpenCL", NULL, why_r) ||
         !check_opencl(plan, &gpu->opencl, why_r)))
        return false;
    return check_vendor(plan, query, gpu, why_r) &&
           plan_needs_least(plan->min_gpu_memory_mb * MEGABYTE, gpu_memory_bytes(gpu), "GPU memory",
                            UNIT_BYTES, why_r) &&
           (driver == 0 ||
            plan_needs_range(plan->driver_version, driver, "a GPU driver version",
                             gpu->vendor == GPU_NVIDIA ? UNIT_DRIVER : UNIT_NUMBER, why_r)) &&
           plan_needs_range(plan->peak_flops, gpu_peak_flops(gpu), "a peak GPU speed", UNIT_FLOPS,
                            why_r);
}
