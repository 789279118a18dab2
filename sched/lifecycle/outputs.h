/* A result's output files: where they lie, and showing them under their open names. */
#pragma once

#include "base/error.h"
#include "model/catalog.h"
#include "model/job_record.h"

const char *outputs_path(struct arena *arena, const struct copy_record *copy, size_t slot);

/* Makes a folder, in place of any that is there, with each output that was uploaded under its open
 * name. They are hard links or, on another file system, synced copies. */
bool outputs_gather(struct arena *arena, const struct app *app, const struct copy_record *copy,
                    const char *folder, GError **error);

/* sync is fsync or syncfs. What is gone has been taken by the admin, and needs no sync. */
bool outputs_sync(const char *path, int (*sync)(int descriptor), GError **error);

/* For jobs whose changes are committed: deletes the uploads that can be of no more use. What this
 * misses is left to stray_files. */
void outputs_discard(struct arena *arena, const struct app *app, JobRecords jobs);

/* Takes the lock, among all life-cycle processes, for the files of an app, or with an id of 0 for
 * the archive. Sets *lock_r to a descriptor that holds it, or to -1 if another has it. */
bool outputs_lock(int64_t app_id, int *lock_r, GError **error);

/* Takes the name of an output that was not uploaded, with a link that leads nowhere, so that the
 * host cannot add the file once the others have been checked. An upload that is there stays. */
bool outputs_seal(const char *path, GError **error);
