/* Puts app files and templates' constant files into download/: whole, durably and for good. */
#pragma once

#include "tools/cli/cli.h"
#include "tools/files/filing.h"

/* Start from {.cli = cli}. */
typedef struct download_set {
    const struct cli *cli;
    struct staging *staging;
    LIST(struct staged_download) files;
} DownloadSet;

/* Drops whatever was not published. Call it outside a transaction. */
void download_set_clear(struct download_set *set);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DownloadSet, download_set_clear)

/* Prepares source, which has this digest, to become download/PATH. It is an error if other contents
 * are there. Unless gzipped_bytes_r is NULL, also prepares PATH.gz and gives its size. */
bool download_set_add(struct download_set *set, const char *source, const struct digest *digest,
                      const char *path, double *gzipped_bytes_r, GError **error);

bool download_set_publish(struct download_set *set, GError **error);
