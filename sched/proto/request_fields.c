#include "proto/request_fields.h"

#include <stddef.h>

/* Each table's offsets are in the type that OWNER names at that point. */
#define AT(name, field_kind, member)                                                               \
    .tag = name, .tag_length = sizeof(name) - 1, .kind = field_kind,                               \
    .offset = offsetof(OWNER, member)
#define TEXT(name, member) AT(name, FIELD_TEXT, member)
#define REAL(name, member) AT(name, FIELD_REAL, member)
#define COUNT(name, member) AT(name, FIELD_COUNT, member)
#define WIDE(name, member) AT(name, FIELD_WIDE, member)
#define FLAG(name, member) AT(name, FIELD_FLAG, member)
#define PRESENCE(member) AT("", FIELD_PRESENCE, member)
#define GROUP(name, member, table) AT(name, FIELD_GROUP, member), .children = table
/* A group whose children belong to the same struct as its own siblings. */
#define WRAPPER(name, table)                                                                       \
    .tag = name, .tag_length = sizeof(name) - 1, .kind = FIELD_GROUP, .children = table
#define REPEATED(name, field_kind, member, table, limit)                                           \
    AT(name, field_kind, member), .children = table, .max_items = limit,                           \
                                  .item_bytes = sizeof *((OWNER *)0)->member.items
#define ITEMS(name, member, table, limit) REPEATED(name, FIELD_ITEM, member, table, limit)
#define GPUS(name, gpu_vendor)                                                                     \
    REPEATED(name, FIELD_GPU, gpus, gpu_fields, MAX_DEVICES), .vendor = gpu_vendor
#define TRANSIENT .transient = true

#define MAX_DEVICES 100
#define MAX_PLATFORMS 100
#define MAX_VERSIONS 2000
#define MAX_TASKS 20000
#define MAX_TRICKLES 20000
#define MAX_STICKY_FILES 100000

/* For a list of strings. */
static const struct field name_fields[] = {
    {.tag = "name", .tag_length = sizeof "name" - 1, .kind = FIELD_TEXT},
    {0},
};

#define OWNER struct opencl_device
static const struct field opencl_fields[] = {
    {PRESENCE(present)},
    {TEXT("name", name)},
    {TEXT("vendor", vendor)},
    {REAL("double_fp_config", double_fp_config)},
    {TEXT("extensions", extensions)},
    {REAL("global_mem_size", memory_bytes)},
    {COUNT("max_clock_frequency", clock_mhz)},
    {COUNT("max_compute_units", compute_units)},
    {COUNT("nv_compute_capability_major", nvidia_major)},
    {COUNT("nv_compute_capability_minor", nvidia_minor)},
    {TEXT("opencl_platform_version", platform_version)},
    {TEXT("opencl_device_version", device_version)},
    {TEXT("opencl_driver_version", driver_version)},
    {0},
};

static const struct field opencl_cpu_fields[] = {
    {WRAPPER("opencl_cpu_info", opencl_fields)},
    {0},
};
#undef OWNER

#define OWNER struct gpu
static const struct field gpu_fields[] = {
    {TEXT("type", type)},
    {COUNT("count", count)},
    {TEXT("name", model)},
    {TEXT("model", model), TRANSIENT}, /* Apple's spelling; a profile has it as name */
    {REAL("available_ram", available_bytes)},
    {FLAG("have_cuda", have_cuda)},
    {FLAG("have_cal", have_cal)},
    {FLAG("have_opencl", have_opencl)},
    {FLAG("have_metal", have_metal)},
    {REAL("req_secs", shortfall.seconds), TRANSIENT},
    {REAL("req_instances", shortfall.instances), TRANSIENT},
    {REAL("estimated_delay", shortfall.busy_seconds), TRANSIENT},
    {REAL("peak_flops", peak_flops)},
    {COUNT("cudaVersion", nvidia.cuda_version)},
    {COUNT("drvVersion", nvidia.driver_version)},
    {REAL("totalGlobalMem", nvidia.memory_bytes)},
    {COUNT("clockRate", nvidia.clock_khz)},
    {COUNT("major", nvidia.major)},
    {COUNT("minor", nvidia.minor)},
    {COUNT("multiProcessorCount", nvidia.multiprocessors)},
    {TEXT("CALVersion", amd.cal_version)},
    {COUNT("target", amd.target)},
    {REAL("localRAM", amd.memory_mb)},
    {FLAG("atirt_detected", amd.ati_runtime)},
    {FLAG("amdrt_detected", amd.amd_runtime)},
    {COUNT("metal_support", metal_support)},
    {GROUP("coproc_opencl", opencl, opencl_fields)},
    {0},
};
#undef OWNER

#define OWNER struct wsl_gpu
static const struct field wsl_gpu_fields[] = {
    {TEXT("name", name)},
    {FLAG("has_cuda", has_cuda)},
    {FLAG("has_opencl", has_opencl)},
    {0},
};
#undef OWNER

#define OWNER struct wsl_distro
static const struct field distro_fields[] = {
    {TEXT("distro_name", name)},
    {TEXT("os_name", os_name)},
    {TEXT("os_version", os_version)},
    {TEXT("libc_version", libc_version)},
    {TEXT("docker_version", docker_version)},
    {COUNT("distro_version", runner_version)},
    {FLAG("disallowed", disallowed)},
    {ITEMS("wsl_gpu", gpus, wsl_gpu_fields, MAX_DEVICES)},
    {0},
};
#undef OWNER

#define OWNER struct host_prefs
static const struct field prefs_fields[] = {
    {REAL("mod_time", mod_time), TRANSIENT},
    {REAL("work_buf_min_days", buffer_min_days)},
    {REAL("work_buf_additional_days", buffer_extra_days)},
    {REAL("max_ncpus_pct", max_ncpus_pct)},
    {REAL("niu_max_ncpus_pct", idle_max_ncpus_pct)},
    {COUNT("max_cpus", max_cpus)},
    {REAL("cpu_usage_limit", cpu_usage_limit_pct)},
    {REAL("disk_max_used_gb", disk_max_gb)},
    {REAL("disk_max_used_pct", disk_max_pct)},
    {REAL("disk_min_free_gb", disk_min_free_gb)},
    {REAL("ram_max_used_busy_pct", ram_busy_pct)},
    {REAL("ram_max_used_idle_pct", ram_idle_pct)},
    {0},
};
#undef OWNER

#define OWNER struct host
static const struct field working_prefs_fields[] = {
    {GROUP("global_preferences", prefs, prefs_fields)},
    {0},
};

static const struct field wsl_fields[] = {
    {ITEMS("distro", wsl_distros, distro_fields, MAX_DEVICES)},
    {0},
};

static const struct field host_fields[] = {
    {TEXT("domain_name", domain_name)},
    {TEXT("host_cpid", cpid)},
    {COUNT("p_ncpus", cpus)},
    {TEXT("p_vendor", cpu_vendor)},
    {TEXT("p_model", cpu_model)},
    {TEXT("p_features", cpu_features)},
    {REAL("p_fpops", cpu_flops)},
    {FLAG("p_vm_extensions_disabled", vm_extensions_disabled)},
    {REAL("m_nbytes", memory_bytes)},
    {REAL("d_total", disk_total_bytes)},
    {REAL("d_free", disk_free_bytes)},
    {TEXT("os_name", os_name)},
    {TEXT("os_version", os_version)},
    {TEXT("virtualbox_version", virtualbox_version)},
    {TEXT("docker_version", docker_version)},
    {WRAPPER("wsl", wsl_fields)},
    {ITEMS("opencl_cpu_prop", opencl_cpus, opencl_cpu_fields, MAX_DEVICES)},
    {0},
};

static const struct field net_fields[] = {
    {REAL("bwdown", download_bytes_per_second)},
    {0},
};

static const struct field disk_fields[] = {
    {REAL("d_boinc_used_total", disk_used_bytes)},
    {0},
};

static const struct field coprocs_fields[] = {
    {GPUS("coproc_cuda", GPU_NVIDIA)},     {GPUS("coproc_ati", GPU_AMD)},
    {GPUS("coproc_intel_gpu", GPU_INTEL)}, {GPUS("coproc_apple_gpu", GPU_APPLE)},
    {GPUS("coproc", GPU_OTHER)},           {0},
};
#undef OWNER

#define OWNER struct report
static const struct field report_fields[] = {
    {TEXT("name", name)},
    {REAL("final_cpu_time", cpu_seconds)},
    {REAL("final_elapsed_time", elapsed_seconds)},
    {AT("exit_status", FIELD_SIGNED, exit_status)},
    {COUNT("state", client_state)},
    {TEXT("platform", platform)},
    {COUNT("version_num", version_number)},
    {TEXT("plan_class", plan_class)},
    {REAL("final_peak_working_set_size", peak_memory_bytes)},
    {AT("stderr_out", FIELD_SPAN, stderr_out)},
    {0},
};
#undef OWNER

#define OWNER struct trickle
static const struct field trickle_fields[] = {
    {TEXT("result_name", task_name)},
    {WIDE("time", time)},
    {AT("body", FIELD_SPAN, body)},
    {0},
};
#undef OWNER

#define OWNER struct client_version
static const struct field version_gpu_fields[] = {
    {TEXT("type", gpu_type)},
    {REAL("count", gpus)},
    {0},
};

static const struct field version_fields[] = {
    {TEXT("app_name", app_name)},
    {COUNT("version_num", number)},
    {TEXT("platform", platform)},
    {REAL("avg_ncpus", avg_ncpus)},
    {REAL("flops", flops)},
    {TEXT("plan_class", plan_class)},
    {WRAPPER("coproc", version_gpu_fields)},
    {0},
};
#undef OWNER

#define OWNER struct held_task
static const struct field held_task_fields[] = {
    {TEXT("name", name)},
    {AT("app_version", FIELD_INDEX, version_index)},
    {0},
};
#undef OWNER

#define OWNER struct request
static const struct field time_fields[] = {
    {REAL("on_frac", host.on_fraction)},
    {REAL("active_frac", host.active_fraction)},
    {REAL("gpu_active_frac", host.gpu_active_fraction)},
    {REAL("now", client_time), TRANSIENT},
    {0},
};

static const struct field versions_fields[] = {
    {ITEMS("app_version", versions, version_fields, MAX_VERSIONS)},
    {0},
};

static const struct field held_fields[] = {
    {PRESENCE(lists_held_tasks)},
    {ITEMS("other_result", held, held_task_fields, MAX_TASKS)},
    {0},
};
#undef OWNER

#define OWNER struct request_draft
static const struct field root_fields[] = {
    {ITEMS("result", request.reports, report_fields, MAX_TASKS), TRANSIENT},
    {TEXT("authenticator", request.authenticator), TRANSIENT},
    {WIDE("hostid", request.host_id), TRANSIENT},
    {WIDE("rpc_seqno", request.rpc_seqno), TRANSIENT},
    {COUNT("core_client_major_version", major)},
    {COUNT("core_client_minor_version", minor)},
    {COUNT("core_client_release", release)},
    {FLAG("dont_send_work", request.no_new_work)},
    {FLAG("dont_use_docker", request.host.docker_refused)},
    {REAL("cpu_req_secs", request.host.cpu_shortfall.seconds), TRANSIENT},
    {REAL("cpu_req_instances", request.host.cpu_shortfall.instances), TRANSIENT},
    {REAL("estimated_delay", request.host.cpu_shortfall.busy_seconds), TRANSIENT},
    {TEXT("platform_name", platform)},
    {ITEMS("alt_platform", alt_platforms, name_fields, MAX_PLATFORMS)},
    {TEXT("code_sign_key", request.code_sign_key), TRANSIENT},
    {GROUP("working_global_preferences", request.host, working_prefs_fields)},
    {TEXT("cross_project_id", request.cross_project_id), TRANSIENT},
    {GROUP("time_stats", request, time_fields)},
    {GROUP("net_stats", request.host, net_fields)},
    {GROUP("host_info", request.host, host_fields)},
    {GROUP("disk_usage", request.host, disk_fields)},
    {GROUP("coprocs", request.host, coprocs_fields)},
    {ITEMS("msg_from_host", request.trickles, trickle_fields, MAX_TRICKLES), TRANSIENT},
    {ITEMS("file_info", request.sticky_files, name_fields, MAX_STICKY_FILES), TRANSIENT},
    {GROUP("app_versions", request, versions_fields)},
    {GROUP("other_results", request, held_fields), TRANSIENT},
    {0},
};
#undef OWNER

const struct field request_root = {WRAPPER(REQUEST_ROOT, root_fields)};

static bool has_tag(const struct field *field, struct span tag)
{
    return field->tag_length == tag.length && field->tag[0] == tag.bytes[0] &&
           memcmp(field->tag, tag.bytes, tag.length) == 0;
}

const struct field *field_child(const struct field *parent, struct span tag)
{
    for (const struct field *child = parent->children; child && child->tag; child++)
        if (has_tag(child, tag))
            return child;
    return NULL;
}

static bool hashes_in_use[4096];

static size_t hash_of(struct span tag)
{
    const guchar *bytes = (const guchar *)tag.bytes;
    size_t ends = (size_t)bytes[0] * 31 + bytes[tag.length - 1];

    return ((ends * 31 + bytes[tag.length / 2]) * 31 + tag.length) % G_N_ELEMENTS(hashes_in_use);
}

static void note_hashes(const struct field *field)
{
    if (field->tag_length)
        hashes_in_use[hash_of(span_of(field->tag))] = true;
    for (const struct field *child = field->children; child && child->tag; child++)
        note_hashes(child);
}

bool field_may_exist(struct span tag)
{
    static gsize noted;

    if (g_once_init_enter(&noted)) {
        note_hashes(&request_root);
        g_once_init_leave(&noted, 1);
    }
    return hashes_in_use[hash_of(tag)];
}

bool field_has_group(const struct field *parent, struct span tag)
{
    if (has_tag(parent, tag))
        return true;
    for (const struct field *child = parent->children; child->tag; child++)
        if (child->children && field_has_group(child, tag))
            return true;
    return false;
}
