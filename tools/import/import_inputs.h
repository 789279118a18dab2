/* Brings the inputs of imported jobs into download/, as `tender submit` does. */
#pragma once

#include "tools/import/import_job.h"
#include "tools/jobs/input_store.h"

/* Whether the job's own inputs are all in the old download folder. Fails with the one that is not.
 */
bool import_inputs_find(const struct import *import, struct arena *arena,
                        const struct moved_job *job, GError **error);

/* Sets the job's inputs. If a host holds a copy, they are also served at upstream's URLs. */
bool import_inputs_add(const struct import *import, struct input_store *store, struct arena *arena,
                       struct moved_job *job, GError **error);
