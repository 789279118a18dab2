#include "db/old_columns.h"

#include "model/old_project.h"

#define COLUMN(row, type, member)                                                                  \
    {                                                                                              \
#member, OLD_##type, offsetof(struct old_##row, member), false                             \
    }
#define OPTIONAL(row, type, member)                                                                \
    {                                                                                              \
#member, OLD_##type, offsetof(struct old_##row, member), true                              \
    }

const struct old_column old_app_columns[] = {
    COLUMN(app, INT, id),
    OPTIONAL(app, INT, min_version),
    COLUMN(app, INT, deprecated),
    OPTIONAL(app, INT, beta),
    OPTIONAL(app, INT, non_cpu_intensive),
    OPTIONAL(app, INT, target_nresults),
    OPTIONAL(app, INT, homogeneous_redundancy),
    OPTIONAL(app, INT, homogeneous_app_version),
    OPTIONAL(app, INT, locality_scheduling),
    OPTIONAL(app, INT, n_size_classes),
    COLUMN(app, TEXT, name),
    COLUMN(app, TEXT, user_friendly_name),
    {0},
};

const struct old_column old_version_columns[] = {
    COLUMN(version, INT, id),
    COLUMN(version, INT, appid),
    COLUMN(version, INT, version_num),
    COLUMN(version, INT, deprecated),
    OPTIONAL(version, INT, beta),
    OPTIONAL(version, INT, min_core_version),
    OPTIONAL(version, INT, max_core_version),
    COLUMN(version, TEXT, xml_doc),
    OPTIONAL(version, TEXT, plan_class),
    {0},
};

const struct old_column old_user_columns[] = {
    COLUMN(user, INT, id),
    COLUMN(user, INT, create_time),
    OPTIONAL(user, INT, show_hosts),
    COLUMN(user, REAL, total_credit),
    COLUMN(user, REAL, expavg_credit),
    COLUMN(user, REAL, expavg_time),
    COLUMN(user, TEXT, email_addr),
    COLUMN(user, TEXT, name),
    COLUMN(user, TEXT, authenticator),
    COLUMN(user, TEXT, passwd_hash),
    COLUMN(user, TEXT, cross_project_id),
    COLUMN(user, TEXT, global_prefs),
    COLUMN(user, TEXT, project_prefs),
    OPTIONAL(user, TEXT, venue),
    {0},
};

const struct old_column old_host_columns[] = {
    COLUMN(host, INT, id),
    COLUMN(host, INT, userid),
    COLUMN(host, INT, create_time),
    COLUMN(host, INT, rpc_seqno),
    COLUMN(host, INT, rpc_time),
    COLUMN(host, INT, p_ncpus),
    OPTIONAL(host, INT, max_results_day),
    COLUMN(host, REAL, total_credit),
    COLUMN(host, REAL, expavg_credit),
    COLUMN(host, REAL, expavg_time),
    COLUMN(host, REAL, p_fpops),
    COLUMN(host, REAL, m_nbytes),
    OPTIONAL(host, REAL, d_total),
    OPTIONAL(host, REAL, d_free),
    COLUMN(host, TEXT, domain_name),
    COLUMN(host, TEXT, host_cpid),
    OPTIONAL(host, TEXT, venue),
    COLUMN(host, TEXT, p_vendor),
    COLUMN(host, TEXT, p_model),
    COLUMN(host, TEXT, os_name),
    COLUMN(host, TEXT, os_version),
    OPTIONAL(host, TEXT, serialnum),
    OPTIONAL(host, TEXT, misc),
    {0},
};

const struct old_column old_workunit_columns[] = {
    COLUMN(workunit, INT, id),
    COLUMN(workunit, INT, appid),
    COLUMN(workunit, INT, batch),
    OPTIONAL(workunit, INT, priority),
    COLUMN(workunit, INT, canonical_resultid),
    COLUMN(workunit, INT, error_mask),
    COLUMN(workunit, INT, assimilate_state),
    COLUMN(workunit, INT, min_quorum),
    COLUMN(workunit, INT, max_error_results),
    COLUMN(workunit, INT, max_total_results),
    COLUMN(workunit, INT, max_success_results),
    COLUMN(workunit, INT, delay_bound),
    OPTIONAL(workunit, INT, transitioner_flags),
    OPTIONAL(workunit, INT, app_version_num),
    COLUMN(workunit, REAL, rsc_fpops_est),
    COLUMN(workunit, REAL, rsc_fpops_bound),
    COLUMN(workunit, REAL, rsc_memory_bound),
    COLUMN(workunit, REAL, rsc_disk_bound),
    COLUMN(workunit, TEXT, name),
    COLUMN(workunit, TEXT, xml_doc),
    COLUMN(workunit, TEXT, result_template_file),
    {0},
};

const struct old_column old_result_columns[] = {
    COLUMN(result, INT, id),
    COLUMN(result, INT, workunitid),
    COLUMN(result, INT, hostid),
    COLUMN(result, INT, app_version_id),
    COLUMN(result, INT, server_state),
    COLUMN(result, INT, outcome),
    COLUMN(result, INT, validate_state),
    COLUMN(result, INT, sent_time),
    COLUMN(result, INT, received_time),
    COLUMN(result, INT, report_deadline),
    COLUMN(result, REAL, cpu_time),
    COLUMN(result, REAL, elapsed_time),
    OPTIONAL(result, REAL, flops_estimate),
    OPTIONAL(result, REAL, peak_working_set_size),
    COLUMN(result, TEXT, name),
    COLUMN(result, TEXT, xml_doc_in),
    COLUMN(result, TEXT, stderr_out),
    {0},
};
