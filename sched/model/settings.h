/* The values of tender.conf. proto/settings_table.c holds each one's default, bounds and help. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

enum budget_mode {
    BUDGET_APPLY,  /* send the measured avg_ncpus */
    BUDGET_RECORD, /* measure, record what would be sent, and send the class's value */
};

struct settings {
    struct {
        const char *name;
        const char *url; /* ends in a slash */
        /* "" means the usual place under url */
        const char *scheduler_url, *upload_url, *download_url;
    } project;
    struct {
        bool signup;
        int min_password_length;
        bool export_statistics;
    } accounts;
    struct {
        bool own_nginx;
        const char *listen;      /* "" means as the URL says */
        const char *proxy;       /* whose X-Forwarded-For is believed, or "" */
        int requests_per_second; /* for each address; 0 is no limit */
        int threads;
        const char *tls_certificate, *tls_key; /* paths, or "" */
        const char *monitors;                  /* addresses that may read the metrics */
    } web;
    struct {
        const char *socket, *host; /* both "" means the project's own MariaDB */
        int port;
        const char *name, *user, *password_file;
        bool tls;
        const char *tls_ca; /* "" means the system's */
        double buffer_pool_bytes;
    } database;
    struct {
        int threads;
        double max_request_bytes;
        double min_interval_seconds;
        double empty_queue_seconds; /* how soon a host that found no job is called back */
        bool check_reported_times;
        int daily_quota; /* tasks a day for each CPU or GPU; here and below, 0 is no limit */
        int max_tasks_per_cpu, max_tasks_per_gpu;
        int max_tasks_per_host, max_tasks_per_reply; /* never 0 */
    } scheduler;
    struct {
        enum budget_mode mode;
        double min_task_seconds;
        double min_gain;      /* the speed-up for which a core is reserved */
        double recheck_share; /* of a host's GPU time */
    } budget;
    struct {
        double half_life_seconds;
        double gpu_weight; /* one GPU is charged as this many CPUs */
    } share;
    struct {
        int threads;
        double max_bytes;
    } upload;
    struct {
        double program_seconds; /* time limit of an admin's validator or assimilator */
        double late_seconds;    /* how long after its deadline a result is still taken */
        double archive_seconds; /* how long an ended job keeps its rows of results and stderr */
        int pause_after_failures;
        int trust_after_results; /* valid results in a row, for adaptive replication */
        double spot_check_share; /* of a trusted host's jobs, replicated all the same */
    } lifecycle;
};

/* The URLs that clients are given. That of the downloads ends in a slash. */
struct project_urls {
    const char *scheduler, *upload, *download;
};

struct project_urls settings_urls(struct arena *arena, const struct settings *settings);

static inline bool settings_own_database(const struct settings *settings)
{
    return !*settings->database.socket && !*settings->database.host;
}
