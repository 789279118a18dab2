#include "model/hardware.h"

#include "base/text.h"

#include <math.h>

#define MIN_CPU_FLOPS 1e7
#define MAX_CPU_FLOPS 1e11
#define UNKNOWN_CPU_FLOPS 1e9
#define MIN_GPU_FLOPS 1e8
#define MAX_GPU_FLOPS 1e15
#define UNKNOWN_GPU_FLOPS 1e11
#define MAX_GPU_BYTES (4096 * GIGABYTE)

/* Of a multiprocessor or compute unit, in each cycle: 64 lanes that multiply and add. */
#define UNIT_FLOPS_PER_CYCLE 128

/* From this one on, clients cap the minor part of NVIDIA's driver version at 99. */
#define CLIENT_CAPS_DRIVER_MINOR 71800

/* The first four numbers of "a.b.c.d". */
struct parts {
    int count;
    double part[4];
};

static struct parts parts_of(const char *text)
{
    struct parts parts = {0};

    while (parts.count < 4 && g_ascii_isdigit(*text)) {
        char *end;

        parts.part[parts.count++] = fmin((double)g_ascii_strtoull(text, &end, 10), 99999);
        text = end + (*end == '.');
    }
    return parts;
}

/* What follows the first marker in text, or "". */
static const char *after(const char *text, const char *marker)
{
    const char *at = strstr(text, marker);

    return at ? at + strlen(marker) : "";
}

static const char *after_last(const char *text, char marker)
{
    const char *at = strrchr(text, marker);

    return at ? at + 1 : "";
}

int dotted_version(const char *text)
{
    struct parts parts = parts_of(text);

    return (int)(parts.part[0] * 10000 + fmin(parts.part[1], 99) * 100 + fmin(parts.part[2], 99));
}

bool host_runs(const struct host *host, const char *os_name)
{
    return strstr(host->os_name, os_name);
}

/* Windows: "Professional x64 Edition, (10.00.19045.00)". Newer Linux clients:
 * "Ubuntu 24.04.3 LTS [6.8.0-31-generic|libc 2.39]". The others begin with the kernel's version. */
double host_os_version(const struct host *host)
{
    const char *text = host->os_version;

    if (host_runs(host, "Windows")) {
        struct parts parts = parts_of(after_last(text, '('));

        return parts.count < 4 ? 0
                               : parts.part[0] * 1e8 + parts.part[1] * 1e6 + parts.part[2] * 100 +
                                     parts.part[3];
    }
    if (host_runs(host, "Linux") && strchr(text, '['))
        text = after_last(text, '[');
    return parts_of(text).count < 2 ? 0 : dotted_version(text);
}

int host_android_version(const struct host *host)
{
    return host_runs(host, "Android") ? dotted_version(after(host->os_version, "(Android ")) : 0;
}

int host_libc_version(const struct host *host)
{
    return dotted_version(after(host->os_version, "|libc ")) / 100;
}

bool host_has_feature(const struct host *host, const char *feature)
{
    const char *all = host->cpu_features;
    size_t length = strlen(feature);

    for (const char *at = strcasestr(all, feature); at && *at; at = strcasestr(at + 1, feature))
        if ((at == all || g_ascii_isspace(at[-1])) && (!at[length] || g_ascii_isspace(at[length])))
            return true;
    return false;
}

double host_cpu_flops(const struct host *host)
{
    bool believable = host->cpu_flops >= MIN_CPU_FLOPS && host->cpu_flops <= MAX_CPU_FLOPS;

    return believable ? host->cpu_flops : UNKNOWN_CPU_FLOPS;
}

double gpu_peak_flops(const struct gpu *gpu)
{
    double claims[] = {
        gpu->peak_flops,
        1e3 * gpu->nvidia.clock_khz * gpu->nvidia.multiprocessors * UNIT_FLOPS_PER_CYCLE,
        1e6 * gpu->opencl.clock_mhz * gpu->opencl.compute_units * UNIT_FLOPS_PER_CYCLE,
    };
    /* Other vendors' compute units differ too much in width to reckon with. */
    size_t count = gpu->vendor == GPU_NVIDIA || gpu->vendor == GPU_AMD ? G_N_ELEMENTS(claims) : 1;

    for (size_t i = 0; i < count; i++)
        if (claims[i] >= MIN_GPU_FLOPS && claims[i] <= MAX_GPU_FLOPS)
            return claims[i];
    return UNKNOWN_GPU_FLOPS;
}

enum gpu_vendor gpu_true_vendor(const struct gpu *gpu)
{
    return gpu->vendor == GPU_OTHER && g_str_has_prefix(gpu->type, "Apple") ? GPU_APPLE
                                                                            : gpu->vendor;
}

static double believable_bytes(double bytes)
{
    return bytes <= MAX_GPU_BYTES ? bytes : 0;
}

/* Many clients ask CUDA through a 32-bit call that stops at 4 GB, and CAL stops at 2 GB. */
double gpu_memory_bytes(const struct gpu *gpu)
{
    double bytes = fmax(believable_bytes(gpu->opencl.memory_bytes),
                        fmax(believable_bytes(gpu->nvidia.memory_bytes),
                             believable_bytes(gpu->amd.memory_mb * MEGABYTE)));

    return bytes > 0 ? bytes : believable_bytes(gpu->available_bytes);
}

int gpu_capability(const struct gpu *gpu)
{
    bool from_cuda = gpu->nvidia.major > 0;
    int major = from_cuda ? gpu->nvidia.major : gpu->opencl.nvidia_major;
    int minor = from_cuda ? gpu->nvidia.minor : gpu->opencl.nvidia_minor;

    return major < 100 && minor < 100 ? major * 100 + minor : 0;
}

/* Older clients send driver 440.100 as 44100, which reads as 441.00; newer ones send 44099, and
 * that is the answer here too. OpenCL has the version as text. Without it, a carry shows by the
 * number: from 430 on, the Linux drivers' major versions are multiples of 5. */
static double nvidia_driver_version(const struct host *host, const struct gpu *gpu)
{
    const char *text = gpu->opencl.present ? gpu->opencl.driver_version : "";
    struct parts parts = parts_of(text);
    int sent = gpu->nvidia.driver_version, major = sent / 100;

    if (host_runs(host, "Darwin"))
        return 0; /* packed bytes, of another numbering */
    if (parts.count >= 2 && (sent == 0 || sent == parts.part[0] * 100 + parts.part[1]))
        return parts.part[0] * 100 + fmin(parts.part[1], 99);
    if (host_runs(host, "Linux") && host->client_version < CLIENT_CAPS_DRIVER_MINOR &&
        major >= 430 && major < 1000 && major % 5 != 0)
        return (major - major % 5) * 100 + 99;
    return sent;
}

double gpu_driver_version(const struct host *host, const struct gpu *gpu)
{
    if (gpu->vendor == GPU_NVIDIA)
        return nvidia_driver_version(host, gpu);
    if (gpu->vendor != GPU_AMD || !gpu->have_cal)
        return 0;
    struct parts parts = parts_of(gpu->amd.cal_version);

    return parts.part[0] * 1e7 + parts.part[1] * 1e4 + parts.part[2];
}

int opencl_version(const struct opencl_device *device)
{
    return device->present ? dotted_version(after(device->device_version, "OpenCL ")) / 100 : 0;
}

/* "OpenCL 1.2 AMD-APP (1800.11)" */
double opencl_revision(const struct opencl_device *device)
{
    const char *text = device->present ? after_last(device->device_version, '(') : "";

    return g_ascii_isdigit(*text) ? round(100 * fmin(g_ascii_strtod(text, NULL), 1e9)) : 0;
}
