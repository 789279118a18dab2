/* What the life cycle's workers do. Each is in a file of its name. */
#pragma once

#include "lifecycle/round.h"

duty app_events; /* validates and delivers one app's results, and makes its replicas and retries */
duty deadlines;  /* ends the tasks whose time has run out */
duty batch_orders; /* carries out cancels and retries */
duty spare_copies; /* for batches' last jobs */
duty archive;      /* moves old batches' results out of the database */
duty unused_inputs;
duty deleted_accounts;
duty daily_statistics;
duty stray_files; /* deletes the uploads and inputs that nothing refers to; walks their folders */
