/* The invariants of files. A file is deleted only after the commit that frees it, so one that is
 * missing counts only if its row still calls for it afterwards. */
#include "base/layout.h"
#include "lifecycle/outputs.h"
#include "tools/cli/output.h"
#include "tools/inspect/audit.h"

#include <sys/stat.h>
#include <unistd.h>

#define INPUTS_AT_ONCE 10000

static bool exists(const struct audit *audit, struct arena *arena, const char *path)
{
    return access(arena_printf(arena, "%s/%s", audit->cli->dir, path), F_OK) == 0;
}

static bool check_upload(struct audit *audit, struct arena *arena, const struct job_record *job,
                         const char *path, GError **error)
{
    int64_t id = job->id;
    JobRecords now;

    if (exists(audit, arena, path))
        return true;
    if (!db_job_records_read(audit->fresh, arena, (Ids){&id, 1}, &now, error))
        return false;
    if (now.count && progress_compare(&now.items->before, &job->before) == 0)
        audit_breach(audit, UPLOADS_ARE_KEPT, "%s, of job %s", path, job->name);
    return true;
}

static bool check_uploads(struct audit *audit, struct arena *arena, const struct job_record *job,
                          const struct app *app, GError **error)
{
    for (int i = 0; i < job->copy_count; i++) {
        char mark = job->before.marks[i];

        for (size_t slot = 0; slot < app->output.slots.count; slot++)
            if ((mark == MARK_CANDIDATE || mark == MARK_CANONICAL) &&
                !app->output.slots.items[slot].optional &&
                !check_upload(audit, arena, job, outputs_path(arena, &job->copies[i], slot), error))
                return false;
    }
    return true;
}

/* The admin takes a job's outputs by moving or deleting its folder, and an assimilator as it likes.
 */
static void check_results(struct audit *audit, struct arena *arena, const struct job_record *job,
                          const struct app *app)
{
    if (app->output.slots.count == 0 || *app->assimilator_program)
        return;

    const char *folder = arena_printf(arena, PATH_RESULTS "/%s", job->name);
    LIST_EACH (slot, app->output.slots) {
        const char *path = arena_printf(arena, "%s/%s", folder, slot->open_name);

        if (slot->optional || exists(audit, arena, path))
            continue;
        if (!exists(audit, arena, folder)) {
            audit->results_taken++;
            return;
        }
        audit_breach(audit, RESULTS_ARE_WHOLE, "%s is missing", path);
    }
}

static void count_inputs(struct audit *audit, const char *inputs)
{
    struct job_input input;

    while (job_inputs_next(&inputs, &input)) {
        size_t uses = GPOINTER_TO_SIZE(g_hash_table_lookup(audit->input_uses, input.name));

        g_hash_table_insert(audit->input_uses, g_strdup(input.name), GSIZE_TO_POINTER(uses + 1));
    }
}

bool audit_job_files(struct audit *audit, struct arena *arena, const struct job_record *job,
                     const struct app *app, GError **error)
{
    enum job_state state = job->before.state;

    if (state == JOB_OPEN || state == JOB_FAILED)
        count_inputs(audit, job->inputs);
    if (state == JOB_DONE)
        check_results(audit, arena, job, app);
    return state != JOB_OPEN || check_uploads(audit, arena, job, app, error);
}

static bool check_input(struct audit *audit, struct arena *arena, const struct input_row *input,
                        GError **error)
{
    const char *path = arena_printf(arena, PATH_DOWNLOAD "/%s", job_input_path(arena, input->name));
    int64_t counted =
        (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(audit->input_uses, input->name));
    InputRows now;

    g_hash_table_remove(audit->input_uses, input->name);
    if (counted != input->uses)
        audit_breach(audit, INPUT_USES, "%s has %ld on record, and %ld by jobs", path, input->uses,
                     counted);
    if (input->uses <= 0 || exists(audit, arena, path))
        return true;
    if (!db_audit_inputs(audit->fresh, arena, input->name, 1, &now, error))
        return false;
    if (now.count && strcmp(now.items->name, input->name) == 0 && now.items->uses > 0 &&
        !exists(audit, arena, path))
        audit_breach(audit, INPUT_FILES, "%s", path);
    return true;
}

bool audit_inputs(struct audit *audit, GError **error)
{
    g_autofree char *from = g_strdup("");
    GHashTableIter unlisted;
    void *name;

    for (int64_t checked = 0;; checked += INPUTS_AT_ONCE) {
        g_autoptr(Arena) arena = arena_new();
        InputRows inputs;

        output_progress("input files checked", checked, 0);
        if (!db_audit_inputs(audit->cli->db, arena, from, INPUTS_AT_ONCE, &inputs, error))
            return false;
        LIST_EACH (input, inputs)
            if (!check_input(audit, arena, input, error))
                return false;
        if (inputs.count < INPUTS_AT_ONCE)
            break;
        g_free(from);
        from = g_strconcat(inputs.items[inputs.count - 1].name, "+", NULL); /* just after it */
    }
    g_hash_table_iter_init(&unlisted, audit->input_uses);
    while (g_hash_table_iter_next(&unlisted, &name, NULL))
        audit_breach(audit, INPUT_USES, "input %s is not on record", (const char *)name);
    return true;
}

void audit_app_files(struct audit *audit)
{
    struct arena *arena = audit->cli->arena;

    LIST_EACH (version, audit->catalog->versions) {
        LIST_EACH (file, version->files) {
            const char *path = arena_printf(arena, PATH_DOWNLOAD "/%s", file->path);
            struct stat status;

            if (!version->deprecated && file->urls.count == 0 &&
                (stat(cli_path(audit->cli, path), &status) != 0 ||
                 (double)status.st_size != file->bytes))
                audit_breach(audit, APP_FILES, "%s, of %s", path, version_label(arena, version));
        }
    }
}
