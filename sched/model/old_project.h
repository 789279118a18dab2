/* Rows of an upstream BOINC project's database, as far as an import reads them. Members are named
 * after upstream's columns. Text is as it is stored, in any encoding, and never NULL. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    OLD_IN_PROGRESS = 4, /* server_state */
    OLD_SUCCESS = 1,     /* outcome */
    OLD_NO_REPLY = 4,
    OLD_UNCHECKED = 0, /* validate_state */
    OLD_VALID = 1,
    OLD_INCONCLUSIVE = 4,
    OLD_ASSIMILATED = 2, /* assimilate_state */
};

struct old_app {
    int64_t id, min_version, deprecated, beta, non_cpu_intensive, target_nresults;
    int64_t homogeneous_redundancy, homogeneous_app_version, locality_scheduling, n_size_classes;
    const char *name, *user_friendly_name;
};

struct old_version {
    int64_t id, appid, version_num, deprecated, beta, min_core_version, max_core_version;
    const char *xml_doc, *plan_class;
    const char *platform;
    bool platform_deprecated;
};

struct old_user {
    int64_t id, create_time, show_hosts;
    double total_credit, expavg_credit, expavg_time;
    const char *email_addr, *name, *authenticator, *passwd_hash, *cross_project_id;
    const char *global_prefs, *project_prefs, *venue;
    /* From the table of consents. */
    int64_t terms_time;
    bool may_export;
};

struct old_host {
    int64_t id, userid, create_time, rpc_seqno, rpc_time, p_ncpus, max_results_day;
    double total_credit, expavg_credit, expavg_time, p_fpops, m_nbytes, d_total, d_free;
    const char *domain_name, *host_cpid, *venue, *p_vendor, *p_model, *os_name, *os_version;
    const char *serialnum, *misc;
};

struct old_result {
    int64_t id, workunitid, hostid, app_version_id, server_state, outcome, validate_state;
    int64_t sent_time, received_time, report_deadline;
    double cpu_time, elapsed_time, flops_estimate, peak_working_set_size;
    const char *name, *xml_doc_in, *stderr_out;
    /* Of its host. The account is 0 if either has been deleted. */
    int64_t account_id;
    const char *p_vendor;
};

struct old_workunit {
    int64_t id, appid, batch, priority, canonical_resultid, error_mask, assimilate_state;
    int64_t min_quorum, max_error_results, max_total_results, max_success_results, delay_bound;
    int64_t transitioner_flags, app_version_num;
    double rsc_fpops_est, rsc_fpops_bound, rsc_memory_bound, rsc_disk_bound;
    const char *name, *xml_doc, *result_template_file;
    LIST(struct old_result) results; /* those that were sent */
};

static inline bool old_workunit_is_open(const struct old_workunit *workunit)
{
    return workunit->assimilate_state != OLD_ASSIMILATED && !workunit->error_mask;
}

struct old_batch {
    int64_t user_id; /* 0 if it has no row */
    bool unsubmitted;
};

/* A valid result, from which its host's speed and CPU need can be learnt. */
struct old_run {
    int64_t hostid, id, app_version_id, received_time;
    double cpu_time, elapsed_time, rsc_fpops_est;
};

typedef LIST(struct old_app) OldApps;
typedef LIST(struct old_version) OldVersions;
typedef LIST(struct old_user) OldUsers;
typedef LIST(struct old_host) OldHosts;
typedef LIST(struct old_workunit) OldWorkunits;
typedef LIST(struct old_run) OldRuns;
