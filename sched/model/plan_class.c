#include "model/plan_class.h"

#include "base/text.h"

#include <stdlib.h>

/* A whole core is the cheaper mistake: too much idles one core for a few tasks, while too little
 * can halve the GPU's speed, and makes the first measurements understate the load. */
#define DEFAULT_START_NCPUS 1.0

#define BUILTIN_GPU_MEMORY_MB 256

static enum name_hint hint_of(const char *name)
{
    if (strstr(name, "opencl"))
        return HINT_OPENCL;
    if (strstr(name, "cuda"))
        return HINT_CUDA;
    return strstr(name, "ati") ? HINT_CAL : HINT_NONE;
}

struct plan_class plan_class_plain(const char *name)
{
    return (struct plan_class){
        .name = name,
        .hint = hint_of(name),
        .preference_tag = "",
        .max_threads = 1,
        .flops_scale = 1,
        .opencl_cpu_vendor = "",
        .gpu_vendor = GPU_OTHER,
        .gpu_type = "",
        .gpus = 1,
        .utilization_tag = "",
        .cpu_fraction = 0.1,
        .gpu_flops_scale = 1,
    };
}

bool plan_class_is_name(const char *name)
{
    return text_is_name(name) && strlen(name) <= PLAN_CLASS_NAME_MAX_BYTES;
}

bool plan_class_is_gpu(const struct plan_class *plan)
{
    return plan->gpu_vendor != GPU_OTHER || *plan->gpu_type || plan->gpu_pattern.compiled;
}

double plan_class_start_ncpus(const struct plan_class *plan)
{
    if (plan->pinned_ncpus > 0)
        return plan->pinned_ncpus;
    return plan->start_ncpus > 0 ? plan->start_ncpus : DEFAULT_START_NCPUS;
}

static bool builtin_cuda_or_cal(struct plan_class *plan)
{
    static const struct {
        const char *name;
        double scale, memory_mb, min_driver, min_cuda;
        struct range capability;
        bool amd_runtime;
    } classes[] = {
        /* Upstream stops this one at 1.x too, which would leave out every card since 2010. */
        {"cuda", 0.20, 256, 17700, .capability = {100, 0}},
        {"cuda23", 0.21, 384, 19038, .min_cuda = 2030, .capability = {100, 199}},
        {"cuda_fermi", 0.22, 384, 19500, .min_cuda = 3000, .capability = {200, 0}},
        {"ati", 0.20, 256, 10000000, .amd_runtime = true},
        {"ati13amd", 0.21, 256, 10030000, .amd_runtime = true},
        {"ati13ati", 0.22, 256, 10030186, .amd_runtime = false},
        {"ati14", 0.23, 256, 10040000, .amd_runtime = false},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++) {
        if (!g_str_equal(plan->name, classes[i].name))
            continue;
        plan->cuda = plan->hint == HINT_CUDA;
        plan->gpu_vendor = plan->cuda ? GPU_NVIDIA : GPU_AMD;
        plan->cpu_fraction = 0.01;
        plan->gpu_flops_scale = classes[i].scale;
        plan->min_gpu_memory_mb = classes[i].memory_mb;
        plan->driver_version.min = classes[i].min_driver;
        plan->cuda_version.min = classes[i].min_cuda;
        plan->capability = classes[i].capability;
        plan->amd_runtime = classes[i].amd_runtime;
        plan->ati_runtime = !plan->cuda && !plan->amd_runtime;
        return true;
    }
    return false;
}

/* PREFIX, or PREFIX_NNN for OpenCL version NNN or later. */
static bool builtin_opencl(struct plan_class *plan)
{
    static const struct {
        const char *prefix;
        enum gpu_vendor vendor;
        double cpu_fraction, scale;
    } classes[] = {
        {"opencl_nvidia", GPU_NVIDIA, 0.01, 0.14}, {"opencl_ati", GPU_AMD, 0.01, 0.14},
        {"opencl_amd", GPU_AMD, 0.01, 0.14},       {"opencl_intel_gpu", GPU_INTEL, 0.1, 0.2},
        {"opencl_apple_gpu", GPU_APPLE, 0.1, 0.2},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++) {
        if (!g_str_has_prefix(plan->name, classes[i].prefix))
            continue;
        const char *rest = plan->name + strlen(classes[i].prefix);
        guint64 version = 0;

        if (*rest &&
            (*rest != '_' || !g_ascii_string_to_unsigned(rest + 1, 10, 100, 999, &version, NULL)))
            return false;
        plan->opencl = true;
        plan->opencl_version.min = (double)version;
        plan->gpu_vendor = classes[i].vendor;
        plan->cpu_fraction = classes[i].cpu_fraction;
        plan->gpu_flops_scale = classes[i].scale;
        plan->min_gpu_memory_mb = BUILTIN_GPU_MEMORY_MB;
        return true;
    }
    return false;
}

static void make_threaded(struct plan_class *plan, int min_cpus, int max_threads)
{
    plan->min_cpus = min_cpus;
    plan->max_threads = max_threads;
    plan->pass_threads = true;
    plan->flops_scale = 0.99;
}

static void make_virtualbox(struct plan_class *plan)
{
    plan->virtualbox = true;
    plan->virtualbox_version.min = 30200;
    plan->is_64_bit = strstr(plan->name, "64");
    plan->vm_acceleration = plan->is_64_bit || strstr(plan->name, "hwaccel");
    if (strstr(plan->name, "mt"))
        make_threaded(plan, 1, G_MAXINT);
}

bool plan_class_builtin(struct arena *arena, const char *name, struct plan_class *plan_r)
{
    *plan_r = plan_class_plain(name);
    if (*name && !plan_class_is_name(name))
        return false;
    if (g_str_equal(name, "sse3")) {
        *LIST_ADD(arena, plan_r->cpu_features) = "pni";
        plan_r->flops_scale = 1.1;
    } else if (g_str_equal(name, "nci")) {
        plan_r->pinned_ncpus = 0.01;
        plan_r->flops_scale = 1.01;
    } else if (g_str_equal(name, "mt")) {
        make_threaded(plan_r, 2, 64);
    } else if (strstr(name, "opencl_cpu_intel")) {
        plan_r->opencl = true;
        plan_r->opencl_cpu_vendor = "Intel(R)";
    } else if (strstr(name, "vbox")) {
        make_virtualbox(plan_r);
    } else if (strstr(name, "wsl")) {
        plan_r->wsl = true;
    } else {
        return !*name || builtin_cuda_or_cal(plan_r) || builtin_opencl(plan_r);
    }
    return true;
}
