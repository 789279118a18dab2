/* What the checks of `tender doctor` share. */
#pragma once

#include "tools/cli/cli.h"
#include "tools/doctor/fetch.h"

struct exam {
    struct cli *cli;                 /* has a catalog if the project's database could be read */
    const struct settings *settings; /* NULL if only the URL is known */
    const char *url, *ca_file;
    double least_free_bytes;
    json_t *findings;
    int failures, warnings;
};

/* Each records a finding of this check. The last two say how to fix it. */
void doctor_pass(struct exam *exam, const char *check, const char *format, ...) G_GNUC_PRINTF(3, 4);
void doctor_warn(struct exam *exam, const char *check, const char *fix, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
void doctor_fail(struct exam *exam, const char *check, const char *fix, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* The project's folder and database. Sets cli->catalog if it can. */
void doctor_check_machine(struct exam *exam);

/* What clients meet at the URL. Returns whether the server could be reached. */
bool doctor_check_server(struct exam *exam);

/* The files of every version that is sent. Needs the catalog. */
void doctor_check_downloads(struct exam *exam);
