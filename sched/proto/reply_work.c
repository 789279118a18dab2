#include "proto/reply_work.h"

#include "proto/upload_token.h"
#include "proto/wire.h"

#include <math.h>

#define PLAN_CLASS_BYTES 63
#define API_VERSION_BYTES 15

struct writer {
    GString *xml;
    const struct catalog *catalog;
    struct arena *arena;
    GHashTable *files; /* the names of downloads already written, each to whether it was sticky */
};

/* A file for the client to fetch. */
struct download {
    const char *name;
    const char *path; /* under download/, unless it has URLs */
    const char *const *urls;
    size_t url_count;
    double bytes, gzipped_bytes;
    const char *md5, *signature; /* may be NULL */
    bool executable, sticky;
};

/* How a version, workunit or result uses a file. */
struct file_ref {
    const char *name, *open_name;
    bool main_program, copy_file, optional;
};

typedef LIST(struct file_ref) FileRefs;

/* Writes nothing for an empty string. */
static void write_string(GString *xml, const char *tag, const char *text, size_t max_bytes)
{
    if (text && *text)
        wire_text(xml, tag, text, max_bytes);
}

static void write_name(GString *xml, const char *tag, const char *name)
{
    write_string(xml, tag, name, REPLY_STRING_BYTES);
}

void reply_write_label(GString *xml, const char *tag, const char *text)
{
    g_autofree char *changed = strchr(text, '<') ? g_strdup(text) : NULL;

    write_name(xml, tag, changed ? g_strdelimit(g_strdelimit(changed, "<", '('), ">", ')') : text);
}

/* The URL is base, path in URL form, and suffix. */
static void write_url(GString *xml, const char *tag, const char *base, const char *path,
                      const char *suffix)
{
    wire_start(xml, tag);
    wire_append_text(xml, base, SIZE_MAX);
    g_string_append_uri_escaped(xml, path, "/+=,@", FALSE);
    g_string_append(xml, suffix);
    wire_close(xml, tag);
}

static void write_download_urls(struct writer *writer, const struct download *file, const char *tag,
                                const char *suffix)
{
    if (!file->url_count)
        write_url(writer->xml, tag, writer->catalog->urls.download, file->path, suffix);
    for (size_t i = 0; i < file->url_count; i++)
        write_url(writer->xml, tag, file->urls[i], "", suffix);
}

/* Writes a file once; or again if it is now sticky, since the client goes by the last. */
static void write_download(struct writer *writer, const struct download *file)
{
    GString *xml = writer->xml;
    void *was_sticky;

    if (g_hash_table_lookup_extended(writer->files, file->name, NULL, &was_sticky) &&
        (was_sticky || !file->sticky))
        return;
    g_hash_table_insert(writer->files, (void *)file->name, GINT_TO_POINTER(file->sticky));

    wire_open(xml, "file_info");
    write_name(xml, "name", file->name);
    write_download_urls(writer, file, "download_url", "");
    if (file->gzipped_bytes > 0) {
        write_download_urls(writer, file, "gzipped_url", ".gz");
        wire_real(xml, "gzipped_nbytes", file->gzipped_bytes);
    }
    wire_real(xml, "nbytes", file->bytes);
    write_name(xml, "md5_cksum", file->md5);
    wire_flag(xml, "executable", file->executable);
    wire_flag(xml, "sticky", file->sticky);
    if (file->signature)
        wire_block(xml, "file_signature", file->signature);
    wire_close(xml, "file_info");
}

static void write_file_refs(GString *xml, FileRefs refs)
{
    LIST_EACH (ref, refs) {
        wire_open(xml, "file_ref");
        write_name(xml, "file_name", ref->name);
        write_name(xml, "open_name", ref->open_name);
        wire_flag(xml, "main_program", ref->main_program);
        wire_flag(xml, "copy_file", ref->copy_file);
        wire_flag(xml, "optional", ref->optional);
        wire_close(xml, "file_ref");
    }
}

static void write_app(GString *xml, const struct app *app)
{
    wire_open(xml, "app");
    write_name(xml, "name", app->name);
    reply_write_label(xml, "user_friendly_name", *app->title ? app->title : app->name);
    wire_int(xml, "non_cpu_intensive", app->non_cpu_intensive);
    wire_close(xml, "app");
}

/* A task is matched to its version by these. */
static void write_identity(GString *xml, const struct version *version)
{
    write_name(xml, "platform", version->platform);
    wire_int(xml, "version_num", version->number);
    write_string(xml, "plan_class", version->class_name, PLAN_CLASS_BYTES);
}

static void write_figures(GString *xml, const struct usage *usage)
{
    wire_real(xml, "avg_ncpus", usage->avg_ncpus);
    wire_real(xml, "flops", usage->flops);
    if (!usage->gpu)
        return;
    wire_open(xml, "coproc");
    write_name(xml, "type", usage->gpu->type);
    wire_real(xml, "count", usage->gpus);
    wire_close(xml, "coproc");
}

static FileRefs write_version_files(struct writer *writer, const struct version *version)
{
    FileRefs refs = {0};

    LIST_EACH (file, version->files) {
        write_download(writer, &(struct download){.name = file->name,
                                                  .path = file->path,
                                                  .urls = file->urls.items,
                                                  .url_count = file->urls.count,
                                                  .bytes = file->bytes,
                                                  .gzipped_bytes = file->gzipped_bytes,
                                                  .md5 = file->md5,
                                                  .signature = file->signature,
                                                  .executable = file->executable});
        *LIST_ADD(writer->arena, refs) = (struct file_ref){.name = file->name,
                                                           .open_name = file->open_name,
                                                           .main_program = file->main_program,
                                                           .copy_file = file->copy_file};
    }
    return refs;
}

static void write_version(struct writer *writer, const struct offer *offer)
{
    const struct version *version = offer->version;
    FileRefs refs = write_version_files(writer, version);
    GString *xml = writer->xml;

    wire_open(xml, "app_version");
    write_name(xml, "app_name", version->app->name);
    write_identity(xml, version);
    write_figures(xml, &offer->usage);
    if (offer->usage.gpu && offer->usage.gpu_memory_bytes > 0)
        wire_real(xml, "gpu_ram", offer->usage.gpu_memory_bytes);
    write_name(xml, "cmdline", offer->usage.cmdline);
    write_string(xml, "api_version", version->api_version, API_VERSION_BYTES);
    write_name(xml, "file_prefix", version->file_prefix);
    wire_flag(xml, "dont_throttle", version->dont_throttle);
    wire_flag(xml, "needs_network", version->needs_network);
    wire_flag(xml, "is_wrapper", version->is_wrapper);
    write_file_refs(xml, refs);
    wire_close(xml, "app_version");
}

static struct download constant_input(const struct input_slot *slot)
{
    return (struct download){.name = slot->physical_name,
                             .path = slot->physical_name,
                             .urls = slot->urls.items,
                             .url_count = slot->urls.count,
                             .bytes = slot->bytes,
                             .gzipped_bytes = slot->gzipped_bytes,
                             .md5 = slot->md5};
}

static struct download own_input(struct arena *arena, const struct job_input *input)
{
    return (struct download){.name = arena_text(arena, input->name),
                             .path = job_input_path(arena, input->name),
                             .bytes = (double)input->bytes,
                             .gzipped_bytes = (double)input->gzipped_bytes,
                             .md5 = input->md5};
}

static FileRefs write_inputs(struct writer *writer, const struct app *app, const char *inputs)
{
    FileRefs refs = {0};

    LIST_EACH (slot, app->input.slots) {
        struct job_input input;

        if (!*slot->physical_name && !job_inputs_next(&inputs, &input))
            continue;
        struct download file =
            *slot->physical_name ? constant_input(slot) : own_input(writer->arena, &input);
        file.sticky = slot->sticky;
        write_download(writer, &file);
        *LIST_ADD(writer->arena, refs) = (struct file_ref){
            .name = file.name, .open_name = slot->open_name, .copy_file = slot->copy_file};
    }
    return refs;
}

/* A job's own figures replace the version's cmdline, and a cmdline among them is lost when the
 * client restarts; so then those arguments go at the end of the job's. */
static const char *command_line_of(struct arena *arena, const struct assignment *assignment)
{
    const struct offer *offer = assignment->offer;
    const char *args = assignment->text.args;

    if (!*args)
        args = offer->version->app->input.command_line;
    if (offer->per_job && offer->usage.cmdline && *offer->usage.cmdline)
        return arena_printf(arena, "%s %s", args, offer->usage.cmdline);
    return args;
}

static void write_workunit(struct writer *writer, const struct assignment *assignment)
{
    const struct offer *offer = assignment->offer;
    FileRefs refs = write_inputs(writer, offer->version->app, assignment->text.inputs);
    GString *xml = writer->xml;

    wire_open(xml, "workunit");
    write_name(xml, "name", assignment->text.name);
    write_name(xml, "app_name", offer->version->app->name);
    wire_real(xml, "rsc_fpops_est", assignment->fpops_estimate);
    wire_real(xml, "rsc_fpops_bound", assignment->fpops_bound);
    wire_real(xml, "rsc_memory_bound", assignment->memory_bytes);
    wire_real(xml, "rsc_disk_bound", assignment->disk_bytes);
    write_string(xml, "command_line", command_line_of(writer->arena, assignment), SIZE_MAX);
    if (offer->per_job) {
        write_string(xml, "plan_class", offer->version->class_name, PLAN_CLASS_BYTES);
        write_figures(xml, &offer->usage);
    }
    write_file_refs(xml, refs);
    wire_close(xml, "workunit");
}

static void write_output(struct writer *writer, const struct output_slot *slot, const char *name)
{
    const struct catalog *catalog = writer->catalog;
    double limit = catalog->settings.upload.max_bytes;
    int64_t max_bytes = (int64_t)(slot->max_bytes > 0 ? fmin(slot->max_bytes, limit) : limit);
    GString *xml = writer->xml;

    wire_open(xml, "file_info");
    write_name(xml, "name", name);
    wire_int(xml, "max_nbytes", max_bytes);
    wire_text(xml, "upload_url", catalog->urls.upload, SIZE_MAX);
    wire_flag(xml, "gzip_when_done", slot->gzip);
    wire_flag(xml, "sticky", slot->sticky);
    wire_open(xml, "xml_signature");
    g_string_append(xml, upload_token_make(catalog->upload_secret, name, max_bytes).text);
    g_string_append(xml, "\n.\n");
    wire_close(xml, "xml_signature");
    wire_close(xml, "file_info");
}

static void write_result(struct writer *writer, const struct assignment *assignment)
{
    const struct version *version = assignment->offer->version;
    const struct task *task = &assignment->task;
    GString *xml = writer->xml;
    FileRefs refs = {0};

    LIST_EACH (slot, version->app->output.slots) {
        const char *name = task_output_name(writer->arena, task->id, task->nonce, refs.count);

        write_output(writer, slot, name);
        *LIST_ADD(writer->arena, refs) = (struct file_ref){.name = name,
                                                           .open_name = slot->open_name,
                                                           .copy_file = slot->copy_file,
                                                           .optional = slot->optional};
    }
    wire_open(xml, "result");
    write_name(xml, "name", task->name);
    write_name(xml, "wu_name", assignment->text.name);
    wire_int(xml, "report_deadline", task->deadline);
    write_identity(xml, version);
    wire_flag(xml, "report_immediately", version->app->output.report_immediately);
    write_file_refs(xml, refs);
    wire_close(xml, "result");
}

static bool is_first_of_app(const struct reply *reply, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (reply->offers.items[i]->version->app == reply->offers.items[index]->version->app)
            return false;
    return true;
}

void reply_write_work(const struct reply *reply, const struct catalog *catalog, GString *xml)
{
    if (!reply->offers.count)
        return;
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    struct writer writer = {.xml = xml, .catalog = catalog, .arena = arena, .files = files};

    for (size_t i = 0; i < reply->offers.count; i++) {
        const struct offer *offer = reply->offers.items[i];

        if (is_first_of_app(reply, i))
            write_app(xml, offer->version->app);
        if (offer->version->id > 0)
            write_version(&writer, offer);
    }
    LIST_EACH (assignment, reply->assignments) {
        write_workunit(&writer, assignment);
        write_result(&writer, assignment);
    }
}
