#include "tools/import/import_templates.h"

#include "proto/template.h"
#include "tools/apps/app_constants.h"
#include "tools/files/admin_file.h"

static const char *shape_of(struct arena *arena, const struct old_workunit *workunit)
{
    struct old_document document;
    const char *shape = workunit->result_template_file;

    if (!old_document_parse(arena, workunit->xml_doc, "workunit", &document, NULL))
        return NULL;
    LIST_EACH (file, document.files)
        shape = arena_printf(arena, "%s %s %d", shape, file->open_name, file->copy_file);
    return shape;
}

const struct old_workunit *import_typical_workunit(struct arena *arena, OldWorkunits samples)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    const struct old_workunit *typical = NULL;
    size_t most = 0;

    LIST_EACH (sample, samples) {
        const char *shape = shape_of(arena, sample);

        if (!shape)
            continue;
        size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, shape)) + 1;

        g_hash_table_insert(counts, (char *)shape, GSIZE_TO_POINTER(count));
        if (count > most) {
            most = count;
            typical = sample;
        }
    }
    return typical;
}

bool import_inputs_fit(const struct input_template *input, const struct old_document *workunit)
{
    if (input->slots.count != workunit->files.count ||
        (*input->command_line && !*old_child_text(workunit->body, "command_line")))
        return false;
    for (size_t i = 0; i < input->slots.count; i++) {
        const struct input_slot *slot = &input->slots.items[i];
        const struct old_file *file = &workunit->files.items[i];

        if (!g_str_equal(slot->open_name, file->open_name) || slot->copy_file != file->copy_file ||
            (*slot->physical_name && !g_str_equal(slot->physical_name, file->name)))
            return false;
    }
    return true;
}

static bool read_output(struct arena *arena, const struct import *import, const char *name,
                        struct span *text_r, struct output_template *output_r, GError **error)
{
    const char *path = old_folder_path(arena, &import->folder, name);

    return admin_file_read(arena, path, text_r, error) &&
           (template_parse_output(arena, *text_r, output_r, error) ||
            admin_file_blame(path, error));
}

static bool same_output(const struct output_slot *a, const struct output_slot *b)
{
    return g_str_equal(a->open_name, b->open_name) && a->max_bytes <= b->max_bytes &&
           a->copy_file == b->copy_file && a->optional == b->optional &&
           a->no_validate == b->no_validate && a->gzip == b->gzip;
}

static bool fits_within(const struct output_template *inner, const struct output_template *outer)
{
    bool fit = inner->slots.count == outer->slots.count;

    for (size_t i = 0; fit && i < inner->slots.count; i++)
        fit = same_output(&inner->slots.items[i], &outer->slots.items[i]);
    return fit;
}

bool import_outputs_fit(const struct import *import, const struct app *app, const char *path)
{
    g_autoptr(Arena) arena = arena_new();
    struct output_template output;
    struct span text;

    return read_output(arena, import, path, &text, &output, NULL) &&
           fits_within(&output, &app->output);
}

/* Takes another open workunit's template if that differs only in allowing larger files. */
static bool widen_output(const struct import *import, const struct old_workunit *typical,
                         struct app_draft *draft, GError **error)
{
    struct arena *arena = import->cli->arena;
    OldPaths paths;

    if (!old_db_output_templates(import->old, arena, typical->appid, &paths, error))
        return false;
    LIST_EACH (path, paths) {
        g_autoptr(Arena) scratch = arena_new();
        struct output_template other;
        struct span text;

        if (read_output(scratch, import, *path, &text, &other, NULL) &&
            fits_within(&draft->app.output, &other) && !fits_within(&other, &draft->app.output) &&
            !read_output(arena, import, *path, &draft->templates.output, &draft->app.output, error))
            return false;
    }
    return true;
}

/* "templates/APP_in", perhaps with ".xml"; or NULL. */
static const char *usual_template(const struct import *import, const char *app, const char *kind)
{
    const char *name = arena_printf(import->cli->arena, "templates/%s_%s", app, kind);

    if (!old_folder_has(&import->folder, name))
        name = arena_printf(import->cli->arena, "%s.xml", name);
    return old_folder_has(&import->folder, name) ? name : NULL;
}

static bool read_input(const struct import *import, const char *name,
                       struct input_template *input_r, GError **error)
{
    struct arena *arena = import->cli->arena;
    const char *path = old_folder_path(arena, &import->folder, name);
    g_auto(DownloadSet) downloads = {.cli = import->cli};
    LIST(char *) constants = {0};
    struct span text;

    if (!admin_file_read(arena, path, &text, error))
        return false;
    if (!template_parse_input(arena, text, input_r, error))
        return admin_file_blame(path, error);
    LIST_EACH (slot, input_r->slots)
        if (*slot->physical_name && slot->urls.count == 0)
            *LIST_ADD(arena, constants) =
                arena_printf(arena, "%s/%s", import->folder.download_dir,
                             old_folder_fan_out(arena, &import->folder, slot->physical_name));
    *LIST_ADD(arena, constants) = NULL;
    return app_constants_add(input_r, path, constants.items, &downloads, error) &&
           download_set_publish(&downloads, error);
}

/* Every file becomes one of each job's own. */
static struct input_template input_like(struct arena *arena, const struct old_document *workunit)
{
    struct input_template input = {.command_line = ""};

    LIST_EACH (file, workunit->files)
        *LIST_ADD(arena, input.slots) = (struct input_slot){.open_name = file->open_name,
                                                            .copy_file = file->copy_file,
                                                            .sticky = file->sticky,
                                                            .no_delete = file->no_delete,
                                                            .gzip = file->gzip,
                                                            .physical_name = "",
                                                            .md5 = ""};
    return input;
}

/* For the jobs that are submitted after the move. Imported ones take their time limit from it. */
static void take_sizes(struct input_template *input, const struct old_workunit *typical)
{
    double bound_factor = typical->rsc_fpops_bound / MAX(typical->rsc_fpops_est, 1);

    if (input->fpops == 0)
        input->fpops = MAX(typical->rsc_fpops_est, 0);
    input->fpops_bound = MAX(input->fpops_bound, bound_factor * input->fpops);
    if (input->memory_bytes == 0)
        input->memory_bytes = MAX(typical->rsc_memory_bound, 0);
    if (input->disk_bytes == 0)
        input->disk_bytes = MAX(typical->rsc_disk_bound, 0);
}

/* A template is often edited to name a newer file while workunits with the older are still open. */
static bool check_constants(const struct import *import, const struct old_workunit *typical,
                            const struct input_template *input, GError **error)
{
    LIST_EACH (slot, input->slots) {
        bool differs = false;

        if (*slot->physical_name && slot->urls.count == 0 &&
            !old_db_opens_other_file(import->old, typical->appid, slot->open_name,
                                     slot->physical_name, &differs, error))
            return false;
        if (differs)
            return fail(error, ERROR_INPUT, "some open workunits have another file for %s",
                        slot->physical_name);
    }
    return true;
}

static bool choose_input(struct import *import, const struct old_workunit *typical, struct app *app,
                         GError **error)
{
    struct arena *arena = import->cli->arena;
    const char *name = usual_template(import, app->name, "in");
    g_autoptr(GError) problem = NULL;
    struct old_document document;

    app->input = (struct input_template){.command_line = ""};
    if (!typical)
        return !name || read_input(import, name, &app->input, error);
    if (!old_document_parse(arena, typical->xml_doc, "workunit", &document, error))
        return false;
    if (!name || !read_input(import, name, &app->input, &problem) ||
        !import_inputs_fit(&app->input, &document) ||
        !check_constants(import, typical, &app->input, &problem)) {
        app->input = input_like(arena, &document);
        report_name(import->report, NOTE_CHANGED, "input templates made from a workunit",
                    "%s, from %s: %s", app->name, typical->name,
                    problem ? problem->message
                    : name  ? "its template has other files"
                            : "no template is named after the app");
    }
    take_sizes(&app->input, typical);
    return true;
}

bool import_templates(struct import *import, const struct old_workunit *typical,
                      struct app_draft *draft, GError **error)
{
    struct arena *arena = import->cli->arena;
    struct app *app = &draft->app;
    const char *output =
        typical ? typical->result_template_file : usual_template(import, app->name, "out");
    g_autoptr(GString) xml = g_string_new("");

    if ((output &&
         !read_output(arena, import, output, &draft->templates.output, &app->output, error)) ||
        (typical && !widen_output(import, typical, draft, error)) ||
        !choose_input(import, typical, app, error))
        return false;
    template_write_input(xml, &app->input);
    draft->templates.input = span_of(arena_text(arena, xml->str));
    /* Read back, as the services will. */
    return template_parse_input(arena, draft->templates.input, &app->input, error);
}
