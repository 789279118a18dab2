#include "lifecycle/outputs.h"

#include "base/descriptor.h"
#include "base/file_hold.h"
#include "base/folder.h"
#include "base/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <sys/stat.h>

/* With the files that it guards, since machines share those and not their run folders. */
#define PATH_LOCK PATH_UPLOAD "/.lock"

const char *outputs_path(struct arena *arena, const struct copy_record *copy, size_t slot)
{
    return task_output_path(arena, task_output_name(arena, copy->task_id, copy->nonce, slot));
}

bool outputs_sync(const char *path, int (*sync)(int descriptor), GError **error)
{
    g_auto(Descriptor) file = open(path, O_RDONLY | O_CLOEXEC);

    return (file < 0 ? errno == ENOENT : sync(file) == 0) ||
           fail_errno(error, "cannot sync %s", path);
}

bool outputs_seal(const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);

    if (mkdir(folder, 0750) == 0 && !outputs_sync(PATH_UPLOAD, fsync, error))
        return false;
    return symlink(".not-uploaded", path) == 0 || errno == EEXIST ||
           fail_errno(error, "cannot make %s", path);
}

static bool copy_durably(const char *source, const char *target, GError **error)
{
    g_autoptr(GFile) from = g_file_new_for_path(source);
    g_autoptr(GFile) to = g_file_new_for_path(target);

    return g_file_copy(from, to, G_FILE_COPY_NONE, NULL, NULL, NULL, error) &&
           outputs_sync(target, fsync, error);
}

static bool make_empty_folder(const char *folder, GError **error)
{
    if (mkdir(folder, 0755) == 0)
        return true;
    folder_remove(folder);
    return folder_make(folder, 0755, error);
}

bool outputs_gather(struct arena *arena, const struct app *app, const struct copy_record *copy,
                    const char *folder, GError **error)
{
    if (!make_empty_folder(folder, error))
        return false;
    for (size_t i = 0; i < app->output.slots.count; i++) {
        const struct output_slot *slot = &app->output.slots.items[i];
        const char *source = outputs_path(arena, copy, i);
        const char *target = arena_printf(arena, "%s/%s", folder, slot->open_name);

        if (linkat(AT_FDCWD, source, AT_FDCWD, target, AT_SYMLINK_FOLLOW) == 0 ||
            (errno == ENOENT && slot->optional))
            continue;
        if (errno != EXDEV)
            return fail_errno(error, "cannot link %s to %s", source, target);
        if (!copy_durably(source, target, error))
            return false;
    }
    return true;
}

/* The canonical result's uploads stay for as long as another might be compared with them. */
static bool is_spent(const struct job_record *job, int copy)
{
    char mark = job->after.marks[copy];

    if (mark != MARK_CANONICAL)
        return job_new_mark(job, copy) && mark != MARK_CANDIDATE && !mark_awaits_report(mark);
    for (const char *other = job->after.marks; *other; other++)
        if (mark_awaits_report(*other))
            return false;
    return job->after.state == JOB_DONE;
}

void outputs_discard(struct arena *arena, const struct app *app, JobRecords jobs)
{
    if (file_hold_is_on())
        return;
    LIST_EACH (job, jobs)
        for (int i = 0; i < job->copy_count; i++)
            if (job->copies[i].ended && is_spent(job, i))
                for (size_t slot = 0; slot < app->output.slots.count; slot++)
                    unlink(outputs_path(arena, &job->copies[i], slot));
}

bool outputs_lock(int64_t app_id, int *lock_r, GError **error)
{
    struct flock byte = {.l_type = F_WRLCK, .l_start = app_id, .l_len = 1};
    g_auto(Descriptor) file = open(PATH_LOCK, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

    *lock_r = -1;
    if (file >= 0 && fcntl(file, F_OFD_SETLK, &byte) == 0)
        *lock_r = g_steal_fd(&file);
    else if (errno != EAGAIN)
        return fail_errno(error, "cannot lock " PATH_LOCK);
    return true;
}
