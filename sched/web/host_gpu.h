/* The part of a host's page about one GPU version: is the GPU starved, and how is that known? */
#pragma once

#include "model/visit.h"
#include "web/web.h"

/* job_fpops is the usual size of the version's jobs on this host, or 0 if that is not known. */
void host_gpu_write(struct web *web, const struct visit *visit, const struct version *version,
                    const struct gpu *gpu, double job_fpops);
