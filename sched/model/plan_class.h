/* A plan class: which hosts an app version runs on, and what it takes there. Strings are never
 * NULL. Versions are numbers in the forms that docs/plan-classes.md gives. */
#pragma once

#include "model/host.h"
#include "model/pattern.h"

#define PLAN_CLASS_NAME_MAX_BYTES 63

/* Inclusive; 0 at either end is no limit. */
struct range {
    double min, max;
};

/* What the client takes a GPU version to need, from the name of its class alone. */
enum name_hint {
    HINT_NONE,
    HINT_OPENCL,
    HINT_CUDA,
    HINT_CAL,
};

struct plan_class {
    const char *name;

    /* Accounts and jobs. */
    double account_id, refusal_chance;
    const char *preference_tag;
    struct pattern preference;
    bool preference_default;
    struct range job_ids, batch_ids;

    /* The system. */
    struct range client_version, os_version, android_version, libc_version;
    struct pattern os, cpu_vendor, cpu_model;
    LIST(const char *) cpu_features;
    bool virtualbox, is_64_bit, vm_acceleration, wsl, docker;
    struct range virtualbox_version, runner_version;
    LIST(double) virtualbox_excluded;

    /* CPUs. */
    double min_cpus, pinned_ncpus, start_ncpus;
    int max_threads;
    bool pass_threads;
    double memory_base_mb, memory_per_cpu_mb, flops_scale;
    const char *opencl_cpu_vendor; /* how the device's vendor begins */

    /* The GPU, if plan_class_is_gpu. Only GPU_OTHER goes by gpu_type or, before it, gpu_pattern. */
    enum gpu_vendor gpu_vendor;
    const char *gpu_type;
    struct pattern gpu_pattern;
    enum name_hint hint;
    double gpus; /* negative to go by memory */
    const char *utilization_tag;
    double cpu_fraction, gpu_flops_scale, min_gpu_memory_mb, gpu_memory_mb;
    struct range peak_flops, driver_version, capability, cuda_version, cal_target, metal_support;
    bool cuda, without_opencl, ati_runtime, amd_runtime;

    /* OpenCL, on the GPU or else on the CPU. */
    bool opencl, doubles;
    struct range opencl_version, opencl_revision;
};

/* A class of this name that runs anywhere on one CPU. */
struct plan_class plan_class_plain(const char *name);

/* Fills in one of the classes that need no definition. Returns false if there is none by name. */
bool plan_class_builtin(struct arena *arena, const char *name, struct plan_class *plan_r);

bool plan_class_is_name(const char *name);
bool plan_class_is_gpu(const struct plan_class *plan);

/* A GPU class's avg_ncpus until something has been measured, or for good if pinned_ncpus is set. */
double plan_class_start_ncpus(const struct plan_class *plan);
