#include "tools/import/import_inputs.h"

#include "base/layout.h"
#include "model/file_name.h"
#include "tools/import/import_files.h"

#include <errno.h>
#include <unistd.h>

static const char *source_of(const struct import *import, struct arena *arena, const char *path)
{
    return arena_printf(arena, "%s/%s", import->folder.download_dir, path);
}

bool import_inputs_find(const struct import *import, struct arena *arena,
                        const struct moved_job *job, GError **error)
{
    for (size_t i = 0; i < job->document.files.count; i++) {
        const struct old_file *file = &job->document.files.items[i];
        double bytes;

        if (*job->app->input.slots.items[i].physical_name)
            continue;
        if (!file_is_physical_name(file->name))
            return fail(error, ERROR_INPUT, "it has an input \"%s\"; %s", file->name, NAME_RULE);
        const char *source =
            source_of(import, arena, old_folder_fan_out(arena, &import->folder, file->name));

        if (!import_file_exists(source, &bytes))
            return fail(error, ERROR_INPUT, "its input %s is missing", source);
        if (file->bytes > 0 && bytes != file->bytes)
            return fail(error, ERROR_INPUT, "its input %s has changed in size", source);
    }
    return true;
}

static bool is_on_a_host(const struct moved_job *job)
{
    LIST_EACH (copy, job->copies)
        if (!copy->reported)
            return true;
    return false;
}

/* A link, so that the room is freed when the life cycle deletes the input. The gzipped form is
 * copied, because the client knows its size. stored is a path under download/. */
static bool keep_url(const struct import *import, struct arena *arena, const struct old_file *file,
                     const char *stored, GError **error)
{
    const char *old_path = old_folder_fan_out(arena, &import->folder, file->name);
    const char *path = arena_printf(arena, PATH_DOWNLOAD "/%s", old_path);
    const char *gzipped = arena_printf(arena, "%s.gz", source_of(import, arena, old_path));
    const char *link = arena_printf(arena, "%s/%s", import->cli->dir, path);

    for (const char *slash = strchr(old_path, '/'); slash; slash = strchr(slash + 1, '/'))
        stored = arena_printf(arena, "../%s", stored);
    return import_make_parents(import, path, error) &&
           (symlink(stored, link) == 0 || errno == EEXIST ||
            fail_errno(error, "cannot make %s", link)) &&
           (!file->gzip || !import_file_exists(gzipped, NULL) ||
            import_copy(import, gzipped, arena_printf(arena, "%s.gz", path), error));
}

static bool add_own(const struct import *import, struct input_store *store, struct arena *arena,
                    const struct old_file *file, const struct input_slot *slot,
                    struct job_input *input_r, GError **error)
{
    const char *source =
        source_of(import, arena, old_folder_fan_out(arena, &import->folder, file->name));

    return input_store_add(store, source, slot, input_r, error) &&
           (!*file->md5 || g_ascii_strcasecmp(file->md5, input_r->md5) == 0 ||
            fail(error, ERROR_INPUT,
                 "%s has changed since its workunit was made; restore it, or move it away",
                 source));
}

bool import_inputs_add(const struct import *import, struct input_store *store, struct arena *arena,
                       struct moved_job *job, GError **error)
{
    g_autoptr(GString) inputs = g_string_new("");

    for (size_t i = 0; i < job->document.files.count && !import->dry_run; i++) {
        const struct input_slot *slot = &job->app->input.slots.items[i];
        const struct old_file *file = &job->document.files.items[i];
        const char *stored = slot->physical_name;
        struct job_input input;

        if (!*stored) {
            if (!add_own(import, store, arena, file, slot, &input, error))
                return false;
            job_inputs_append(inputs, &input);
            stored = job_input_path(arena, input.name);
        }
        if (slot->urls.count == 0 && is_on_a_host(job) &&
            !keep_url(import, arena, file, stored, error))
            return false;
    }
    job->row.text.inputs = arena_text(arena, inputs->str);
    input_store_use(store, inputs->str);
    return true;
}
