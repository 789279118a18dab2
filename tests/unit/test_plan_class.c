/* Plan classes against hosts, the odd ones included. */
#include "model/plan_class.h"
#include "policy/plan_class.h"
#include "proto/plan_class_spec.h"

#define NVIDIA "<gpu_type>nvidia</gpu_type>"
#define TAG(name, value) "<" name ">" value "</" name ">"

/* Each test starts with an 8-CPU Linux host that has an RTX 3080, and changes what it is about. */
static struct arena *arena;
static struct host host;
static struct gpu *gpu;
static struct account account;
static struct plan_query query;
static struct usage usage;
static struct refusal why;

static struct opencl_device opencl_device(const char *version)
{
    return (struct opencl_device){.present = true,
                                  .vendor = "",
                                  .device_version = version,
                                  .driver_version = "",
                                  .double_fp_config = 63};
}

static void set_gpu(enum gpu_vendor vendor, const char *type, const char *model)
{
    *gpu = (struct gpu){.vendor = vendor,
                        .type = type,
                        .model = model,
                        .count = 1,
                        .peak_flops = 1e13,
                        .have_opencl = true,
                        .amd.cal_version = "",
                        .opencl = opencl_device("OpenCL 1.2 ")};
    gpu->opencl.memory_bytes = 10 * GIGABYTE;
}

static void run(const void *test)
{
    g_autoptr(Arena) own = arena = arena_new();

    host = (struct host){.client_version = 72005,
                         .cpus = 8,
                         .cpu_vendor = "GenuineIntel",
                         .cpu_model = "Intel(R) Core(TM) i7-9700",
                         .cpu_features = "fpu sse2 pni avx2 vmx",
                         .cpu_flops = 5e9,
                         .memory_bytes = 16 * GIGABYTE,
                         .os_name = "Linux Ubuntu",
                         .os_version = "Ubuntu 24.04.3 LTS [6.8.0-31-generic|libc 2.39]",
                         .virtualbox_version = "",
                         .docker_version = ""};
    *LIST_ADD(arena, host.platforms) = "x86_64-pc-linux-gnu";
    gpu = LIST_ADD(arena, host.gpus);
    set_gpu(GPU_NVIDIA, "NVIDIA", "GeForce RTX 3080");
    gpu->have_cuda = true;
    gpu->nvidia = (__typeof__(gpu->nvidia)){12020, 53505, 8, 6, 68, 1710000, 10 * GIGABYTE};
    account = (struct account){.id = 7};
    query = (struct plan_query){&host, &account, host.platforms.items[0], 0.5};
    ((GTestFunc)test)();
}

/* With tags NULL, the built-in class. */
static const struct plan_class *class_of(const char *name, const char *tags)
{
    g_autoptr(GError) error = NULL;
    const char *xml =
        tags ? arena_printf(arena, "<plan_class><name>%s</name>%s</plan_class>", name, tags) : "";
    const struct plan_classes *classes = plan_classes_parse(arena, span_of(xml), &error);

    g_assert_no_error(error);
    return plan_classes_find(classes, arena, name);
}

static const char *verdict(const char *name, const char *tags)
{
    why = (struct refusal){0};
    if (!plan_class_fit(class_of(name, tags), &query, arena, &usage, &why))
        return refusal_text(arena, &why);
    g_assert_cmpint(why.stage, ==, STAGE_NONE);
    return "fits";
}

#define assert_named(name, tags, part)                                                             \
    do {                                                                                           \
        const char *text = verdict(name, tags);                                                    \
        if (!strstr(text, part))                                                                   \
            g_assert_cmpstr(text, ==, part);                                                       \
    } while (0)
#define assert_refused(tags, part) assert_named("c", tags, part)
#define assert_fits(tags) g_assert_cmpstr(verdict("c", tags), ==, "fits")

/* The host has exactly this value for min_TAG and max_TAG. */
static void assert_value(const char *others, const char *tag, double value)
{
    for (int step = -1; step <= 1; step++) {
        for (int is_max = 0; is_max <= 1; is_max++) {
            const char *end = is_max ? "max" : "min";
            const char *tags = arena_printf(arena, "%s<%s_%s>%.0f</%s_%s>", others, end, tag,
                                            value + step, end, tag);

            if (step == (is_max ? -1 : 1)) {
                assert_refused(tags, is_max ? "at most" : "at least");
                g_assert_cmpfloat(why.actual, ==, value);
                g_assert_cmpfloat(why.limit, ==, value + step);
            } else {
                assert_fits(tags);
            }
        }
    }
}

static void test_limits_are_inclusive(void)
{
    host.virtualbox_version = "7.0.14r161095";
    gpu->opencl.device_version = "OpenCL 2.1 AMD-APP (3188.4)";
    assert_value("", "core_client_version", 72005);
    assert_value(NVIDIA, "nvidia_compcap", 806);
    assert_value(NVIDIA, "driver_version", 53505);
    assert_value(NVIDIA, "gpu_peak_flops", 1e13);
    assert_value(NVIDIA "<cuda/>", "cuda_version", 12020);
    assert_value(NVIDIA "<opencl/>", "opencl_version", 201);
    assert_value(NVIDIA "<opencl/>", "opencl_driver_revision", 318840);
    assert_value("<virtualbox/><is64bit/>", "vbox_version", 70014);
    g_assert_cmpstr(verdict("c", NVIDIA "<cuda/>" TAG("min_cuda_version", "12040")), ==,
                    "needs a CUDA version of at least 12.4; this computer has 12.2");
    g_assert_true(usage.gpu == gpu);
}

static void test_accounts_and_jobs(void)
{
    const char *tags = TAG("project_prefs_tag", "Big") TAG("project_prefs_regex", "^y");
    const struct plan_class *plan = class_of("c", TAG("min_wu_id", "5") TAG("max_batch", "2"));

    assert_fits(TAG("user_id", "7"));
    assert_refused(TAG("user_id", "8"), "another account");
    assert_fits(TAG("infeasible_random", "0.5"));
    assert_refused(TAG("infeasible_random", "0.6"), "at random");
    assert_refused(tags, "preference Big");
    tags = arena_printf(arena, "%s<project_prefs_default_true/>", tags);
    assert_fits(tags);
    *LIST_ADD(arena, account.prefs.values) = (struct preference){"big", "no"};
    assert_refused(tags, "preference Big");
    account.prefs.values.items[0].value = "yes";
    assert_fits(tags);
    g_assert_true(plan_class_takes_job(plan, 5, 2));
    g_assert_false(plan_class_takes_job(plan, 4, 2));
    g_assert_false(plan_class_takes_job(plan, 5, 3));
}

static void test_patterns(void)
{
    assert_fits("<cpu_vendor_regex>Intel|AMD</cpu_vendor_regex><os_regex>LTS</os_regex>");
    assert_refused(TAG("cpu_vendor_regex", "^Intel"), "CPU vendor that matches ^Intel");
    assert_refused(TAG("cpu_model_regex", "Ryzen"), "CPU model");
    assert_refused(TAG("os_regex", "Linux"), "operating system version"); /* that is in os_name */
}

static void test_long_feature_list(void)
{
    g_autoptr(GString) features = g_string_new("avx512f_like ");

    while (features->len < 8000)
        g_string_append_printf(features, "flag%zu ", features->len);
    host.cpu_features = g_string_append(features, "SSE4.1 AVX512F")->str;
    assert_fits(TAG("cpu_feature", "avx512f") TAG("cpu_feature", "sse4.1"));
    assert_refused(TAG("cpu_feature", "avx512f") TAG("cpu_feature", "avx"), "the CPU feature avx");
    assert_refused(TAG("cpu_feature", "like"), "the CPU feature like");
}

static void test_os_versions(void)
{
    static const struct {
        const char *name, *version;
        double number;
    } cases[] = {
        {"Linux", "4.9.0-8-amd64", 40900},
        {"Linux Ubuntu", "Ubuntu 24.04.3 LTS [6.8.0-31-generic|libc 2.39]", 60800},
        {"Linux CentOS", "CentOS 7 (Core) [3.10.0-862.el7.x86_64|libc 2.17 (GNU libc)]", 31000},
        {"Linux Debian", "Debian 11 [5.4.250-1|libc 2.31]", 50499}, /* and not 5.6.50 */
        {"Linux Arch", "Arch [rolling] [6.10-rc3|libc 2.39]", 61000},
        {"Darwin", "23.4.0", 230400},
        {"Android", "4.14.80-perf (Android 11)", 41480},
        {"Microsoft Windows 7", "Home (x64), Service Pack 1, (06.01.7601.00)", 601760100},
    };

    assert_fits(TAG("min_libc_version", "239"));
    assert_refused(TAG("min_libc_version", "240"), "at least 2.40; this computer has 2.39");
    assert_refused(TAG("max_android_version", "110000"), "reports none");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        host.os_name = cases[i].name;
        host.os_version = cases[i].version;
        assert_value("", "os_version", cases[i].number);
        if (g_str_equal(host.os_name, "Android"))
            assert_value("", "android_version", 110000);
    }
    host.os_version = "unknown";
    assert_refused(TAG("max_os_version", "99999"), "reports none");
    assert_refused(TAG("min_libc_version", "217"), "reports none");
}

static void test_threads(void)
{
    const char *hungry = TAG("min_ncpus", "2")
        TAG("max_threads", "16") "<nthreads_cmdline/>" TAG("mem_usage_base_mb", "1024")
            TAG("mem_usage_per_cpu_mb", "4096");

    host.prefs.max_ncpus_pct = 75;
    assert_fits(TAG("max_threads", "16") TAG("projected_flops_scale", "0.5"));
    g_assert_cmpfloat(usage.avg_ncpus, ==, 6);
    g_assert_cmpfloat(usage.flops, ==, 6 * 5e9 * 0.5);
    g_assert_cmpstr(usage.cmdline, ==, "");
    assert_refused(TAG("min_ncpus", "7"), "at least 7; this computer has 6");
    assert_fits(hungry);
    g_assert_cmpstr(usage.cmdline, ==, "--memory_size_mb 13312 --nthreads 3");
    g_assert_cmpfloat(usage.memory_bytes, ==, 13 * GIGABYTE);
    host.memory_bytes = 8 * GIGABYTE;
    assert_refused(hungry, "usable memory of at least 9 GB; this computer has 8 GB");
}

static void test_starting_ncpus(void)
{
    for (host.cpu_flops = 1e8; host.cpu_flops < 1e11; host.cpu_flops *= 10) {
        assert_fits(NVIDIA);
        g_assert_cmpfloat(usage.avg_ncpus, ==, 1);
        assert_fits(NVIDIA TAG("cpu_frac", "0.25"));
        g_assert_cmpfloat(usage.avg_ncpus, ==, 0.25);
        assert_fits(NVIDIA TAG("cpu_frac", "0.25") TAG("start_ncpus", "2"));
        g_assert_cmpfloat(usage.avg_ncpus, ==, 2);
        g_assert_false(usage.ncpus_pinned);
        assert_fits(NVIDIA TAG("avg_ncpus", "0.5") TAG("start_ncpus", "2"));
        g_assert_cmpfloat(usage.avg_ncpus, ==, 0.5);
        g_assert_true(usage.ncpus_pinned);
    }
}

static void test_gpus_per_task(void)
{
    const char *tags = NVIDIA TAG("gpu_utilization_tag", "share");

    assert_refused(NVIDIA TAG("ngpus", "2"), "a count of GPUs of at least 2");
    assert_fits(NVIDIA TAG("ngpus", "-1") TAG("gpu_ram_used_mb", "3072"));
    g_assert_cmpfloat_with_epsilon(usage.gpus, 0.9, 1e-9);
    assert_refused(NVIDIA TAG("ngpus", "-1") TAG("gpu_ram_used_mb", "20480"), "GPU memory");
    *LIST_ADD(arena, account.prefs.values) = (struct preference){"share", "0.5"};
    assert_fits(tags);
    g_assert_cmpfloat(usage.gpus, ==, 0.5);
    account.prefs.values.items[0].value = "nan";
    assert_fits(tags);
    g_assert_cmpfloat(usage.gpus, ==, 1);
}

static void test_cuda_memory_capped_at_4_gb(void)
{
    const char *tags = NVIDIA "<cuda/>" TAG("min_gpu_ram_mb", "8192");

    gpu->nvidia.memory_bytes = gpu->available_bytes = 4294967295.0;
    assert_fits(tags);
    g_assert_cmpfloat(usage.gpu_memory_bytes, ==, 8 * GIGABYTE);
    gpu->opencl = (struct opencl_device){0};
    assert_refused(tags, "GPU memory of at least 8 GB; this computer has 4 GB");
}

static void test_driver_440_100(void)
{
    gpu->opencl.driver_version = "440.100";
    for (int i = 0; i < 3; i++) {
        gpu->nvidia.driver_version = (int[]){44099, 44100, 0}[i];
        assert_value(NVIDIA, "driver_version", 44099);
    }
    gpu->opencl = (struct opencl_device){0};
    assert_fits(NVIDIA TAG("min_driver_version", "50000")); /* unknown */
    gpu->nvidia.driver_version = 44100;
    host.client_version = 71606;
    assert_value(NVIDIA, "driver_version", 44099);
    host.os_name = "Microsoft Windows 10";
    assert_value(NVIDIA, "driver_version", 44100);
    host.os_name = "Darwin";
    gpu->nvidia.driver_version = 0x07051e;
    assert_fits(NVIDIA TAG("max_driver_version", "40000"));
}

static void test_capability_only_in_opencl(void)
{
    gpu->have_cuda = false;
    gpu->nvidia = (__typeof__(gpu->nvidia)){0};
    gpu->opencl.nvidia_major = 7;
    gpu->opencl.nvidia_minor = 5;
    assert_value(NVIDIA "<opencl/>", "nvidia_compcap", 705);
    assert_refused(NVIDIA "<cuda/>", "with CUDA");
}

static void test_apple_under_either_name(void)
{
    static const char *const classes[] = {TAG("gpu_type", "apple"), TAG("gpu_type", "apple_gpu"),
                                          TAG("gpu_type", "Apple M1"),
                                          "<gpu_type_regex>^Apple M[0-9]</gpu_type_regex>"};

    for (size_t i = 0; i < 2 * G_N_ELEMENTS(classes); i++) {
        set_gpu(i % 2 ? GPU_APPLE : GPU_OTHER, i % 2 ? "apple_gpu" : "Apple M1", "Apple M1");
        assert_fits(classes[i / 2]);
        g_assert_true(usage.gpu == gpu);
        assert_named("opencl_apple_gpu_102", NULL, "fits");
        assert_refused(TAG("gpu_type", "Apple M2"), "a device of type Apple M2");
    }
    gpu->metal_support = 2;
    assert_fits(TAG("gpu_type", "apple") TAG("min_metal_support", "2"));
    assert_refused(TAG("gpu_type", "apple") TAG("min_metal_support", "3"), "Metal");
}

static void test_absurd_speeds(void)
{
    const char *tags = NVIDIA TAG("cpu_frac", "0");

    for (int i = 0; i < 2; i++) {
        gpu->peak_flops = host.cpu_flops = i ? 1e20 : 0;
        gpu->nvidia.multiprocessors = 68;
        assert_fits(tags);
        g_assert_cmpfloat_with_epsilon(usage.flops, 68 * 1.71e9 * 128, 1);
        gpu->nvidia.multiprocessors = 0;
        assert_fits(tags);
        g_assert_cmpfloat_with_epsilon(usage.flops, 1e11, 1);
        assert_refused(NVIDIA TAG("min_gpu_peak_flops", "1e12"), "peak GPU speed");
        assert_fits("");
        g_assert_cmpfloat(usage.flops, ==, 1e9);
    }
}

static void test_32_bit_gpu_app(void)
{
    query.platform = "windows_intelx86";
    assert_fits(NVIDIA);
    gpu->nvidia.major = 12;
    gpu->nvidia.minor = 0;
    assert_refused(NVIDIA, "32-bit programs");
    assert_refused(NVIDIA "<opencl/>", "32-bit programs");
    assert_fits("");
    query.platform = "windows_x86_64";
    assert_fits(NVIDIA);
}

static void test_amd(void)
{
#define AMD TAG("gpu_type", "amd")
    assert_refused(AMD, "needs an AMD GPU");
    g_assert_cmpint(why.stage, ==, STAGE_RESOURCE);
    set_gpu(GPU_AMD, "ATI", "Radeon");
    assert_named("opencl_ati_101", NULL, "fits");
    assert_named("native", AMD "<opencl/>", "with CAL");
    assert_refused(AMD "<without_opencl/>", "without OpenCL");
    assert_refused(AMD "<need_amd_libs/>", "amdcalrt");
    assert_refused(AMD "<need_ati_libs/>", "aticalrt");
    gpu->have_cal = gpu->amd.ati_runtime = true;
    gpu->amd.cal_version = "1.4.1848";
    gpu->amd.target = 20;
    assert_value(AMD "<cal/>", "driver_version", 10041848);
    assert_value(AMD, "cal_target", 20);
    assert_named("ati14", NULL, "fits");
    assert_named("ati13ati", NULL, "fits");
    assert_named("ati13amd", NULL, "amdcalrt");
    gpu->have_opencl = false;
    assert_named("my_opencl", AMD, "with OpenCL");
}

static void test_other_opencl_devices(void)
{
    gpu = LIST_ADD(arena, host.gpus);
    set_gpu(GPU_OTHER, "Mali-G52", "Mali-G52");
    gpu->opencl.double_fp_config = 0;
    assert_fits(TAG("gpu_type_regex", "^Mali") "<opencl/>");
    g_assert_true(usage.gpu == gpu);
    assert_refused(TAG("gpu_type", "Mali-G52") "<opencl/><double_precision_fp/>",
                   "double precision");
    g_assert_false(plan_class_uses(class_of("c", NVIDIA), gpu));
    g_assert_false(plan_class_uses(class_of("c", NVIDIA), NULL));
    g_assert_true(plan_class_uses(class_of("mt", NULL), NULL));
    set_gpu(GPU_INTEL, "intel_gpu", "UHD 630");
    assert_fits(TAG("gpu_type", "intel_uhd") TAG("min_gpu_ram_mb", "1024"));
    assert_named("opencl_intel_gpu_200", NULL, "at least 2.0; this computer has 1.2");
}

static void test_opencl_on_the_cpu(void)
{
    assert_refused("<opencl/>", "OpenCL driver for the CPU");
    *LIST_ADD(arena, host.opencl_cpus) = opencl_device("OpenCL 1.1");
    *LIST_ADD(arena, host.opencl_cpus) = opencl_device("OpenCL 3.0 PoCL");
    assert_fits("<opencl/>" TAG("min_opencl_version", "200"));
    g_assert_null(usage.gpu);
    assert_named("opencl_cpu_intel", NULL, "from Intel");
    host.opencl_cpus.items[0].vendor = "Intel(R) Corporation";
    assert_named("opencl_cpu_intel", NULL, "fits");
}

static void test_virtualbox(void)
{
#define VBOX "<virtualbox/><is64bit/>"
    assert_refused(VBOX, "VirtualBox");
    host.virtualbox_version = "7.0.14 unusable";
    assert_refused(VBOX, "VirtualBox");
    host.virtualbox_version = "7.0.14";
    assert_refused("<virtualbox/>", "32-bit");
    assert_refused(VBOX TAG("exclude_vbox_version", "60100") TAG("exclude_vbox_version", "70014"),
                   "other");
    assert_named("vbox64_mt", NULL, "fits");
    g_assert_cmpstr(usage.cmdline, ==, "--nthreads 8");
    host.vm_extensions_disabled = true;
    assert_refused(VBOX "<vm_accel_required/>", "VT-x");
    assert_fits(VBOX TAG("max_threads", "4"));
    g_assert_cmpfloat(usage.avg_ncpus, ==, 1);
}

static void test_docker_and_wsl(void)
{
    assert_refused("<docker/>", "Docker or Podman");
    host.docker_version = "4.9.3";
    assert_fits("<docker/>" NVIDIA "<cuda/>");
    host.os_name = "Darwin";
    assert_refused("<docker/>", "at least 8.2.6");
    host.os_name = "Microsoft Windows 11";
    host.os_version = "Core x64 Edition, (10.00.22631.00)";
    assert_named("wsl", NULL, "WSL distribution");

    struct wsl_distro *distro = LIST_ADD(arena, host.wsl_distros);
    *distro = (struct wsl_distro){.libc_version = "2.35", .docker_version = ""};
    assert_fits("<wsl/>" TAG("min_libc_version", "235"));
    assert_refused("<wsl/>" TAG("min_libc_version", "236"), "libc version in WSL");
    assert_refused("<docker/>", "in a WSL distribution");
    distro->docker_version = "5.0";
    distro->runner_version = 5;
    assert_fits("<docker/>" TAG("min_boinc_wsl_distro_version", "5"));
    assert_refused("<docker/>" TAG("min_boinc_wsl_distro_version", "6"), "BOINC's WSL");
    *LIST_ADD(arena, distro->gpus) = (struct wsl_gpu){"nvidia", .has_cuda = true};
    assert_fits("<docker/>" NVIDIA "<cuda/>");
    assert_refused("<docker/>" NVIDIA "<opencl/>", "can use the GPU");
    host.docker_refused = true;
    assert_refused("<docker/>", "turns off");
}

static void test_builtin_classes(void)
{
    assert_named("", NULL, "fits");
    g_assert_cmpfloat(usage.flops, ==, 5e9);
    assert_named("sse3", NULL, "fits");
    g_assert_cmpfloat_with_epsilon(usage.flops, 5.5e9, 1);
    assert_named("nci", NULL, "fits");
    g_assert_cmpfloat(usage.avg_ncpus, ==, 0.01);
    g_assert_cmpfloat(usage.flops, >, 5e9);
    assert_named("mt", NULL, "fits");
    g_assert_cmpstr(usage.cmdline, ==, "--nthreads 8");
    assert_named("cuda_fermi", NULL, "fits");
    g_assert_cmpfloat_with_epsilon(usage.flops, 5e9 * 2.2e12 / (2.2e10 + 0.99 * 5e9), 1);
    assert_named("cuda", NULL, "fits");
    assert_named("cuda23", NULL, "compute capability of at most");
    assert_named("cuda23", NVIDIA, "fits");
    assert_named("opencl_nvidia_102", NULL, "fits");
    g_assert_null(class_of("cuda99", NULL));
    g_assert_null(class_of("opencl_nvidia_x", NULL));
}

int main(int argc, char **argv)
{
#define ADD(name) g_test_add_data_func("/plan-class/" #name, test_##name, run)
    g_test_init(&argc, &argv, NULL);
    ADD(limits_are_inclusive);
    ADD(accounts_and_jobs);
    ADD(patterns);
    ADD(long_feature_list);
    ADD(os_versions);
    ADD(threads);
    ADD(starting_ncpus);
    ADD(gpus_per_task);
    ADD(cuda_memory_capped_at_4_gb);
    ADD(driver_440_100);
    ADD(capability_only_in_opencl);
    ADD(apple_under_either_name);
    ADD(absurd_speeds);
    ADD(32_bit_gpu_app);
    ADD(amd);
    ADD(other_opencl_devices);
    ADD(opencl_on_the_cpu);
    ADD(virtualbox);
    ADD(docker_and_wsl);
    ADD(builtin_classes);
    return g_test_run();
}
