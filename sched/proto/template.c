#include "proto/template.h"

#include "model/file_name.h"
#include "model/job.h"
#include "proto/job_args.h"
#include "proto/xml_fields.h"

#define MAX_FILES JOB_MAX_INPUTS

#define INPUT(tag, type, member)                                                                   \
    {                                                                                              \
        tag, type, offsetof(struct input_slot, member), 0                                          \
    }
#define JOB(tag, type, member, max)                                                                \
    {                                                                                              \
        tag, type, offsetof(struct input_template, member), max                                    \
    }
#define OUTPUT(tag, type, member)                                                                  \
    {                                                                                              \
        tag, type, offsetof(struct output_slot, member), 0                                         \
    }

static const struct field input_template_fields[] = {
    SKIPPED("file_info"), SKIPPED("workunit"), {0}};

static const struct field input_info_fields[] = {
    INPUT("sticky", FIELD_FLAG, sticky),
    INPUT("no_delete", FIELD_FLAG, no_delete),
    INPUT("gzip", FIELD_FLAG, gzip),
    INPUT("physical_name", FIELD_TEXT, physical_name),
    INPUT("url", FIELD_TEXTS, urls),
    INPUT("md5_cksum", FIELD_TEXT, md5),
    INPUT("nbytes", FIELD_REAL, bytes),
    INPUT("gzipped_nbytes", FIELD_REAL, gzipped_bytes),
    SKIPPED("number"),
    SKIPPED("report_on_rpc"),
    {0},
};

static const struct field input_ref_fields[] = {
    INPUT("open_name", FIELD_TEXT, open_name),
    INPUT("copy_file", FIELD_FLAG, copy_file),
    SKIPPED("file_number"),
    {0},
};

static const struct field workunit_fields[] = {
    JOB("command_line", FIELD_TEXT, command_line, 0),
    JOB("rsc_fpops_est", FIELD_REAL, fpops, 1e30),
    JOB("rsc_fpops_bound", FIELD_REAL, fpops_bound, 0),
    JOB("rsc_memory_bound", FIELD_REAL, memory_bytes, 1e18),
    JOB("rsc_disk_bound", FIELD_REAL, disk_bytes, 1e18),
    JOB("rsc_bandwidth_bound", FIELD_REAL, bandwidth, 1e18),
    JOB("delay_bound", FIELD_REAL, delay_seconds, 0),
    JOB("min_quorum", FIELD_INT, quorum, 0),
    JOB("target_nresults", FIELD_INT, target_results, 0),
    JOB("max_error_results", FIELD_INT, max_errors, 0),
    JOB("max_total_results", FIELD_INT, max_total, 0),
    JOB("max_success_results", FIELD_INT, max_successes, 0),
    SKIPPED("file_ref"),
    OTHERS_SKIPPED,
};

static const struct field output_template_fields[] = {SKIPPED("file_info"), SKIPPED("result"), {0}};

static const struct field output_info_fields[] = {
    OUTPUT("max_nbytes", FIELD_REAL, max_bytes),
    OUTPUT("gzip_when_done", FIELD_FLAG, gzip),
    OUTPUT("sticky", FIELD_FLAG, sticky),
    OUTPUT("no_delete", FIELD_FLAG, no_delete),
    OUTPUT("optional", FIELD_FLAG, optional),
    OUTPUT("no_validate", FIELD_FLAG, no_validate),
    SKIPPED("name"),
    SKIPPED("url"),
    SKIPPED("upload_url"),
    SKIPPED("generated_locally"),
    SKIPPED("upload_when_present"),
    {0},
};

static const struct field output_ref_fields[] = {
    OUTPUT("open_name", FIELD_TEXT, open_name),
    OUTPUT("copy_file", FIELD_FLAG, copy_file),
    OUTPUT("optional", FIELD_FLAG, optional),
    OUTPUT("no_validate", FIELD_FLAG, no_validate),
    SKIPPED("file_name"),
    {0},
};

static const struct field result_fields[] = {
    {"report_immediately", FIELD_FLAG, offsetof(struct output_template, report_immediately), 0},
    SKIPPED("file_ref"),
    {0},
};

/* Both kinds of template are some <file_info>s and one element that holds a <file_ref> for each. */
struct outline {
    const struct element *job;
    LIST(const struct element *) infos;
    LIST(const struct element *) refs;
};

static bool read_outline(struct arena *arena, const struct element *root, const char *job_tag,
                         struct outline *outline_r, GError **error)
{
    static const struct element absent = {.text = ""};
    const struct element *job = element_child(root, job_tag);

    *outline_r = (struct outline){.job = job ? job : &absent};
    LIST_EACH (child, root->children) {
        if (element_is(child, "file_info"))
            *LIST_ADD(arena, outline_r->infos) = child;
        else if (child != job)
            return element_fail(child, error, "a template has only one <%s>", job_tag);
    }
    LIST_EACH (child, outline_r->job->children)
        if (element_is(child, "file_ref"))
            *LIST_ADD(arena, outline_r->refs) = child;

    size_t infos = outline_r->infos.count, refs = outline_r->refs.count;
    if (infos != refs) {
        element_fail(infos > refs ? outline_r->infos.items[refs] : outline_r->refs.items[infos],
                     error, "%zu <file_info> but %zu <file_ref>; each file needs both", infos,
                     refs);
        return false;
    }
    return infos <= MAX_FILES || element_fail(outline_r->infos.items[MAX_FILES], error,
                                              "the limit is %d files", MAX_FILES);
}

/* Windows and macOS do not tell names apart by letter case. */
static bool check_open_name(const struct outline *outline, const struct element *ref,
                            const char *name, GError **error)
{
    if (!*name)
        return element_fail(ref, error, "<file_ref> needs an <open_name>");
    if (!file_is_open_name(name))
        return element_fail(ref, error, "\"%s\" cannot be an <open_name>; %s", name,
                            OPEN_NAME_RULE);
    LIST_EACH (other, outline->refs) {
        const struct element *taken = element_child(*other, "open_name");

        if (*other < ref && taken && g_ascii_strcasecmp(taken->text, name) == 0)
            return element_fail(ref, error, "the <open_name> \"%s\" is also on line %d", name,
                                taken->line);
    }
    return true;
}

/* A URL that ends in a slash is a folder's. Without a physical name, the URL gives one. */
static bool complete_remote(struct arena *arena, const struct element *info,
                            struct input_slot *slot, GError **error)
{
    LIST_EACH (url, slot->urls) {
        if (g_str_has_suffix(*url, "/"))
            *url = arena_printf(arena, "%s%s", *url, slot->physical_name);
        if (!file_is_url(*url))
            return element_fail(info, error, "clients cannot fetch \"%s\"; %s", *url, URL_RULE);
    }
    if (!*slot->physical_name)
        slot->physical_name = strrchr(slot->urls.items[0], '/') + 1;
    if (!*slot->physical_name || !*slot->md5 || slot->bytes == 0)
        return element_fail(info, error,
                            "a file with a <url> needs <physical_name>, <md5_cksum> and <nbytes>");
    return !slot->gzip || slot->gzipped_bytes > 0 ||
           element_fail(info, error, "a file with <url> and <gzip/> needs <gzipped_nbytes>");
}

static bool complete_constant(struct arena *arena, const struct element *info,
                              struct input_slot *slot, GError **error)
{
    slot->md5 = arena_own(arena, g_ascii_strdown(slot->md5, -1), g_free);
    if (*slot->md5 && (strlen(slot->md5) != 32 || strspn(slot->md5, "0123456789abcdef") != 32))
        return element_fail(info, error, "<md5_cksum> takes 32 hex digits");
    if (!slot->gzip)
        slot->gzipped_bytes = 0;
    if (slot->urls.count > 0 && !complete_remote(arena, info, slot, error))
        return false;
    return !*slot->physical_name || text_is_name(slot->physical_name) ||
           element_fail(info, error, "\"%s\" cannot be a <physical_name>; %s", slot->physical_name,
                        NAME_RULE);
}

bool template_parse_input(struct arena *arena, struct span text, struct input_template *input_r,
                          GError **error)
{
    const struct element *root = xml_file_parse(arena, text, "input_template", error);
    struct outline outline;

    *input_r = (struct input_template){.command_line = ""};
    if (!root || !fields_read(arena, root, input_template_fields, input_r, error) ||
        !read_outline(arena, root, "workunit", &outline, error) ||
        !fields_read(arena, outline.job, workunit_fields, input_r, error))
        return false;
    if (!job_args_check(input_r->command_line, error)) {
        g_prefix_error(error, "line %d: ", element_child(outline.job, "command_line")->line);
        return false;
    }
    for (size_t i = 0; i < outline.refs.count; i++) {
        const struct element *info = outline.infos.items[i], *ref = outline.refs.items[i];
        struct input_slot *slot = LIST_ADD(arena, input_r->slots);

        *slot = (struct input_slot){.open_name = "", .physical_name = "", .md5 = ""};
        if (!fields_read(arena, info, input_info_fields, slot, error) ||
            !fields_read(arena, ref, input_ref_fields, slot, error) ||
            !check_open_name(&outline, ref, slot->open_name, error) ||
            !complete_constant(arena, info, slot, error))
            return false;
    }
    return true;
}

void template_write_input(GString *xml, const struct input_template *input)
{
    LIST_EACH (slot, input->slots) {
        g_string_append(xml, "<file_info>\n");
        fields_write(xml, input_info_fields, slot);
        g_string_append(xml, "</file_info>\n");
    }
    g_string_append(xml, "<workunit>\n");
    LIST_EACH (slot, input->slots) {
        g_string_append(xml, "<file_ref>\n");
        fields_write(xml, input_ref_fields, slot);
        g_string_append(xml, "</file_ref>\n");
    }
    fields_write(xml, workunit_fields, input);
    g_string_append(xml, "</workunit>\n");
}

/* Whether the child with this tag holds <OUTFILE_number/>. */
static bool names_output(const struct element *element, const char *tag, size_t number)
{
    const struct element *name = element_child(element, tag);
    g_autofree char *macro = g_strdup_printf("outfile_%zu", number);

    return name && element_child(name, macro);
}

static bool read_output(struct arena *arena, const struct outline *outline, size_t number,
                        struct output_slot *slot_r, GError **error)
{
    const struct element *info = NULL, *ref = NULL;

    for (size_t i = 0; i < outline->refs.count; i++) {
        if (names_output(outline->infos.items[i], "name", number))
            info = outline->infos.items[i];
        if (names_output(outline->refs.items[i], "file_name", number))
            ref = outline->refs.items[i];
    }
    if (!info)
        return element_fail(outline->infos.items[number], error,
                            "no <file_info> has <name><OUTFILE_%zu/></name>", number);
    if (!ref)
        return element_fail(outline->refs.items[number], error,
                            "no <file_ref> has <file_name><OUTFILE_%zu/></file_name>", number);
    *slot_r = (struct output_slot){.open_name = ""};
    if (!fields_read(arena, info, output_info_fields, slot_r, error) ||
        !fields_read(arena, ref, output_ref_fields, slot_r, error) ||
        !check_open_name(outline, ref, slot_r->open_name, error))
        return false;
    return !strchr(slot_r->open_name, '/') ||
           element_fail(ref, error, "an output's <open_name> is a plain file name, with no /");
}

bool template_parse_output(struct arena *arena, struct span text, struct output_template *output_r,
                           GError **error)
{
    const struct element *root = xml_file_parse(arena, text, "output_template", error);
    struct outline outline;

    *output_r = (struct output_template){0};
    if (!root || !fields_read(arena, root, output_template_fields, output_r, error) ||
        !read_outline(arena, root, "result", &outline, error) ||
        !fields_read(arena, outline.job, result_fields, output_r, error))
        return false;
    for (size_t i = 0; i < outline.refs.count; i++)
        if (!read_output(arena, &outline, i, LIST_ADD(arena, output_r->slots), error))
            return false;
    return true;
}
