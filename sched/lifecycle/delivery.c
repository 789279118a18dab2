#include "lifecycle/delivery.h"

#include "base/folder.h"
#include "base/layout.h"
#include "lifecycle/outputs.h"
#include "lifecycle/program.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* Above this, one sync of the file system costs less than one for each folder. */
#define MAX_SINGLE_SYNCS 32

static bool has_folder(const struct app *app)
{
    return app->output.slots.count > 0 || *app->assimilator_program;
}

static const char *folder_of(struct arena *arena, const struct job_record *job)
{
    return arena_printf(arena, PATH_RESULTS "/%s", job->name);
}

/* For a folder that an earlier attempt left. Whatever else it holds is the admin's, and stays. */
static bool replace_outputs(struct arena *arena, const struct app *app, const char *staged,
                            const char *folder, GError **error)
{
    LIST_EACH (slot, app->output.slots) {
        const char *source = arena_printf(arena, "%s/%s", staged, slot->open_name);
        const char *target = arena_printf(arena, "%s/%s", folder, slot->open_name);

        if (rename(source, target) == 0)
            continue;
        if (errno != ENOENT)
            return fail_errno(error, "cannot replace %s", target);
        unlink(target);
    }
    return true;
}

bool delivery_publish(struct arena *arena, const struct app *app, const struct job_record *job,
                      GError **error)
{
    if (!has_folder(app))
        return true;

    const char *folder = folder_of(arena, job);
    const char *staged = arena_printf(arena, PATH_RESULTS "/.%s", job->name);
    bool ok =
        outputs_gather(arena, app, &job->copies[progress_canonical(&job->after)], staged, error);

    if (ok && rename(staged, folder) == 0)
        return true;
    if (ok && (errno == ENOTEMPTY || errno == EEXIST))
        ok = replace_outputs(arena, app, staged, folder, error);
    else if (ok)
        ok = fail_errno(error, "cannot make %s", folder);
    folder_remove(staged);
    return ok;
}

bool delivery_assimilate(const struct round *round, const struct app *app,
                         const struct job_record *job, GError **error)
{
    const char *argv[] = {app->assimilator_program, job->name, folder_of(round->arena, job), NULL};

    if (program_run(argv, round->catalog->settings.lifecycle.program_seconds, NULL, error))
        return true;
    g_prefix_error(error, "assimilator: ");
    return false;
}

bool delivery_sync(struct arena *arena, const struct app *app, JobRecords jobs, GError **error)
{
    size_t count = 0;

    LIST_EACH (job, jobs)
        count += job_became(job, JOB_DONE);
    if (count == 0 || !has_folder(app))
        return true;
    if (count > MAX_SINGLE_SYNCS)
        return outputs_sync(PATH_RESULTS, syncfs, error);
    LIST_EACH (job, jobs)
        if (job_became(job, JOB_DONE) && !outputs_sync(folder_of(arena, job), fsync, error))
            return false;
    return outputs_sync(PATH_RESULTS, fsync, error);
}
