/* Walks upload/ and download/ for what the quick paths miss: outputs that were never reported or
 * never finished, those that a crash left, and the inputs of a submission that did not commit. */
#include "base/file_hold.h"
#include "base/layout.h"
#include "base/service.h"
#include "db/cleanup.h"
#include "lifecycle/duties.h"

#include <sys/stat.h>
#include <unistd.h>

#define NAMES_AT_ONCE 2000
#define HOLD_PAUSE_MS 500

typedef bool sweeper(const struct round *round, struct arena *arena, const char *folder,
                     Names names, GError **error);

/* For NAME and NAME.SOMETHING alike. 0 for a file that is no output. */
static int64_t task_of_file(const char *name)
{
    g_autofree char *output = g_strndup(name, strcspn(name, "."));

    return task_of_output(output);
}

static bool sweep_uploads(const struct round *round, struct arena *arena, const char *folder,
                          Names names, GError **error)
{
    Ids task_ids = {0}, unsettled;

    LIST_EACH (name, names)
        *LIST_ADD(arena, task_ids) = task_of_file(*name);
    if (!db_jobs_unsettled(round->db, arena, ids_of_jobs(arena, task_ids), &unsettled, error))
        return false;
    if (file_hold_is_on())
        return true;
    for (size_t i = 0; i < names.count; i++)
        if (task_ids.items[i] > 0 && !ids_contain(unsettled, task_job_id(task_ids.items[i])))
            unlink(arena_printf(arena, "%s/%s", folder, names.items[i]));
    return true;
}

/* An input with no row gets one, and unused_inputs then deletes it under that row's lock. */
static bool sweep_inputs(const struct round *round, struct arena *arena, const char *folder,
                         Names names, GError **error)
{
    Names old = {0};

    LIST_EACH (name, names) {
        const char *path = arena_printf(arena, "%s/%s", folder, *name);
        struct stat status;

        if (job_input_is_name(*name) &&
            strcmp(path + strlen(PATH_DOWNLOAD "/"), job_input_path(arena, *name)) == 0 &&
            stat(path, &status) == 0 && status.st_mtime < round->now - DAY)
            *LIST_ADD(arena, old) = *name;
    }
    return db_inputs_list_strays(round->db, old, error);
}

static bool sweep_folder(const struct round *round, const char *folder, sweeper *sweep,
                         GError **error)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    const char *name = "";

    while (entries && name && !service_stopping()) {
        g_autoptr(Arena) arena = arena_new();
        Names names = {0};

        while (names.count < NAMES_AT_ONCE && (name = g_dir_read_name(entries)))
            *LIST_ADD(arena, names) = arena_text(arena, name);
        if (!sweep(round, arena, folder, names, error))
            return false;
    }
    return true;
}

static bool sweep_subfolders(const struct round *round, const char *top, sweeper *sweep,
                             GError **error)
{
    g_autoptr(GDir) entries = g_dir_open(top, 0, error);
    const char *name;

    while (entries && (name = g_dir_read_name(entries)))
        if (*name != '.' &&
            !sweep_folder(round, arena_printf(round->arena, "%s/%s", top, name), sweep, error))
            return false;
    return entries != NULL;
}

/* A sweep that meets a backup is put off, not left out: hourly backups could meet every one. */
bool stray_files(struct round *round, GError **error)
{
    round->again = file_hold_is_on();
    if (!round->again && (!sweep_subfolders(round, PATH_UPLOAD, sweep_uploads, error) ||
                          !sweep_subfolders(round, PATH_DOWNLOAD, sweep_inputs, error)))
        return false;
    round->again = round->again || file_hold_is_on();
    round->pause_ms = round->again ? HOLD_PAUSE_MS : 0;
    return true;
}
