/* Settings, apps, versions, plan classes and submitters: one immutable snapshot, shared by
 * reference count, and replaced when the catalog generation in the database moves. */
#pragma once

#include "model/restoration.h"
#include "model/settings.h"
#include "model/template.h"

#include <stdint.h>

struct plan_class;

/* These numbers are stored. */
enum validator {
    VALIDATOR_PRESENT = 0, /* the outputs exist; any two such results agree */
    VALIDATOR_BITWISE = 1,
    VALIDATOR_PROGRAM = 2,
};

/* Which hosts may share the replicas of one job. These numbers are stored. */
enum homogeneity {
    HOMOGENEITY_NONE = 0,
    HOMOGENEITY_OS = 1,      /* the same kind of operating system and processor architecture */
    HOMOGENEITY_CPU = 2,     /* and the same CPU vendor, or GPU vendor for GPU versions */
    HOMOGENEITY_VERSION = 3, /* the same app version */
};

struct version_file {
    const char *name; /* on the client, unique for all time */
    const char *open_name;
    const char *path;            /* under download/ */
    LIST(const char *) urls;     /* if any, in place of the project's own */
    double bytes, gzipped_bytes; /* the second is above 0 if PATH.gz is to be fetched */
    const char *md5, *signature;
    bool main_program, executable, copy_file;
};

struct version {
    int64_t id; /* negative for a version that only an anonymous platform has */
    const struct app *app;
    int number; /* 1.05 is 105 */
    const char *platform;
    const char *class_name;              /* "" for none */
    const struct plan_class *plan_class; /* NULL if the class is not defined */
    bool beta, deprecated;
    const char *api_version, *file_prefix;
    bool dont_throttle, needs_network, is_wrapper;
    double pinned_ncpus, min_ncpus, max_ncpus; /* the admin's say on the budget; 0 for none */
    /* For the same app, platform and class: the next lower number, or NULL. */
    const struct version *previous;
    LIST(struct version_file) files;
};

struct app {
    int64_t id;
    const char *name, *title;
    int quorum;
    bool adaptive; /* a trusted host's result needs no replica */
    enum homogeneity homogeneity;
    int max_errors, max_total, max_successes; /* results, after which a job fails */
    double delay_seconds;                     /* from issue to deadline */
    bool non_cpu_intensive;
    enum validator validator;
    const char *validator_program, *assimilator_program; /* "" for none */
    struct input_template input;
    struct output_template output;
    /* What may be sent: for each platform and class the highest number that is not deprecated,
     * and the highest beta above it. */
    LIST(const struct version *) current;
};

struct submitter {
    int64_t id;
    const char *name;
    double share;
};

typedef struct catalog {
    struct arena *arena;
    int64_t generation;
    struct settings settings;
    struct restoration restoration;
    const char *code_sign_key; /* without outer white space */
    const char *upload_secret;
    struct project_urls urls;
    LIST(struct app) apps; /* all three in order of id */
    LIST(struct version) versions;
    LIST(struct submitter) submitters;
} Catalog;

struct catalog *catalog_new(void);
struct catalog *catalog_ref(struct catalog *catalog);
void catalog_unref(struct catalog *catalog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalog, catalog_unref)

/* Each returns NULL if there is none. */
const struct app *catalog_app(const struct catalog *catalog, int64_t id);
const struct app *catalog_app_named(const struct catalog *catalog, const char *name);
const struct version *catalog_version(const struct catalog *catalog, int64_t id);
const struct submitter *catalog_submitter(const struct catalog *catalog, int64_t id);

/* A line is the versions of one app, platform and class. */
bool versions_share_line(const struct version *a, const struct version *b);

/* "app 1.05 x86_64-pc-linux-gnu__cuda", for people. */
const char *version_label(struct arena *arena, const struct version *version);
