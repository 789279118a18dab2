/* What a plan class asks of the host apart from its GPUs. */
#include "policy/plan_class_checks.h"

#include "model/hardware.h"
#include "model/platform.h"

#define FIRST_MAC_CLIENT_WITH_DOCKER 80206

static bool needs_match(const struct pattern *pattern, const char *text, const char *subject,
                        struct refusal *why_r)
{
    return plan_needs(pattern_matches(pattern, text), subject, pattern->text, why_r);
}

/* A version that cannot be read is within no limit. */
static bool needs_version(struct range range, double actual, const char *subject,
                          enum refusal_unit unit, struct refusal *why_r)
{
    return plan_needs(actual > 0, subject, "that can be told, and this computer reports none",
                      why_r) &&
           plan_needs_range(range, actual, subject, unit, why_r);
}

static bool check_os(const struct plan_class *plan, const struct host *host, struct refusal *why_r)
{
    if (range_is_set(plan->os_version) &&
        !needs_version(plan->os_version, host_os_version(host), "an operating system version",
                       host_runs(host, "Windows") ? UNIT_NUMBER : UNIT_VERSION_3, why_r))
        return false;
    if (range_is_set(plan->android_version) &&
        !needs_version(plan->android_version, host_android_version(host), "an Android version",
                       UNIT_VERSION_3, why_r))
        return false;
    /* Under WSL it is the distribution's C library that counts. */
    if (range_is_set(plan->libc_version) && !plan->wsl &&
        !needs_version(plan->libc_version, host_libc_version(host), "a libc version",
                       UNIT_VERSION_2, why_r))
        return false;
    return needs_match(&plan->os, host->os_version, "an operating system version that matches",
                       why_r);
}

static bool check_cpu(const struct plan_class *plan, const struct host *host, struct refusal *why_r)
{
    LIST_EACH (feature, plan->cpu_features)
        if (!plan_needs(host_has_feature(host, *feature), "the CPU feature", *feature, why_r))
            return false;
    return plan_needs_least(plan->min_cpus, host_usable_cpus(host), "a count of usable CPUs",
                            UNIT_NUMBER, why_r) &&
           needs_match(&plan->cpu_vendor, host->cpu_vendor, "a CPU vendor that matches", why_r) &&
           needs_match(&plan->cpu_model, host->cpu_model, "a CPU model that matches", why_r);
}

bool host_accelerates_vms(const struct host *host)
{
    return !host->vm_extensions_disabled &&
           (host_has_feature(host, "vmx") || host_has_feature(host, "svm"));
}

static bool check_virtualbox(const struct plan_class *plan, const struct host *host,
                             struct refusal *why_r)
{
    int version = dotted_version(host->virtualbox_version);
    bool host_64_bit = host->platforms.count > 0 && platform_is_64_bit(host->platforms.items[0]);

    if (!plan_needs(version > 0 && !strstr(host->virtualbox_version, "unusable"),
                    "a working VirtualBox", NULL, why_r))
        return false;
    LIST_EACH (excluded, plan->virtualbox_excluded)
        if (!plan_needs(version != *excluded, "a VirtualBox version other than",
                        host->virtualbox_version, why_r))
            return false;
    return plan_needs_range(plan->virtualbox_version, version, "a VirtualBox version",
                            UNIT_VERSION_3, why_r) &&
           plan_needs(plan->is_64_bit == host_64_bit, plan->is_64_bit ? "a 64-bit" : "a 32-bit",
                      "operating system", why_r) &&
           plan_needs(!plan->vm_acceleration || host_accelerates_vms(host),
                      "VT-x or AMD-V, turned on in the firmware", NULL, why_r);
}

static bool check_wsl(const struct plan_class *plan, const struct host *host, struct refusal *why_r)
{
    int libc = 0;

    LIST_EACH (distro, host->wsl_distros)
        libc = MAX(libc, dotted_version(distro->libc_version) / 100);
    return plan_needs(host->wsl_distros.count > 0, "a WSL distribution that BOINC may use", NULL,
                      why_r) &&
           plan_needs_range(plan->libc_version, libc, "a libc version in WSL", UNIT_VERSION_2,
                            why_r);
}

static bool check_docker_in_wsl(const struct plan_class *plan, const struct host *host,
                                struct refusal *why_r)
{
    bool found = false;
    int runner = 0;

    LIST_EACH (distro, host->wsl_distros) {
        found = found || *distro->docker_version;
        runner = MAX(runner, distro->runner_version);
    }
    return plan_needs(found, "Docker or Podman in a WSL distribution", NULL, why_r) &&
           plan_needs_range(plan->runner_version, runner, "a version of BOINC's WSL distribution",
                            UNIT_NUMBER, why_r);
}

static bool check_docker(const struct plan_class *plan, const struct host *host,
                         struct refusal *why_r)
{
    if (host_runs(host, "Windows"))
        return check_docker_in_wsl(plan, host, why_r);
    return plan_needs(*host->docker_version, "Docker or Podman", NULL, why_r) &&
           plan_needs_least(host_runs(host, "Darwin") ? FIRST_MAC_CLIENT_WITH_DOCKER : 0,
                            host->client_version, "a BOINC version", UNIT_VERSION_3, why_r);
}

bool plan_check_system(const struct plan_class *plan, const struct host *host,
                       struct refusal *why_r)
{
    /* The client applies the volunteer's ban by the name of the class. */
    bool banned = host->docker_refused && (plan->docker || strstr(plan->name, "docker"));

    return plan_needs_range(plan->client_version, host->client_version, "a BOINC version",
                            UNIT_VERSION_3, why_r) &&
           check_os(plan, host, why_r) && check_cpu(plan, host, why_r) &&
           plan_needs(!banned, "Docker, which cc_config.xml turns off", NULL, why_r) &&
           (!plan->virtualbox || check_virtualbox(plan, host, why_r)) &&
           (!plan->wsl || check_wsl(plan, host, why_r)) &&
           (!plan->docker || check_docker(plan, host, why_r));
}
