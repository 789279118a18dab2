#include "proto/old_text.h"

#include "model/hardware.h"
#include "proto/xml_fields.h"

#include <jansson.h>
#include <stdlib.h>

#define MAX_MODEL_BYTES 255
#define MAX_GPUS 64

static char *as_utf8(const char *text)
{
    char *converted = g_utf8_validate(text, -1, NULL)
                          ? g_strdup(text)
                          : g_convert(text, -1, "UTF-8", "WINDOWS-1252", NULL, NULL, NULL);

    return converted ? converted : g_utf8_make_valid(text, -1);
}

const char *old_text_line(struct arena *arena, const char *text, size_t max_bytes)
{
    g_autofree char *utf8 = as_utf8(text);
    g_autofree char *line = text_printable(span_of(g_strstrip(utf8)), false);
    const char *end;

    g_utf8_validate_len(line, strnlen(line, max_bytes), &end);
    return arena_copy(arena, line, (size_t)(end - line));
}

const char *old_text_xml(struct arena *arena, const char *text)
{
    char *utf8 = arena_own(arena, as_utf8(text), g_free);

    if (!strchr(utf8, '&'))
        return utf8;
    g_autoptr(GRegex) stray =
        g_regex_new("<!\\[CDATA\\[.*?]]>(*SKIP)(*FAIL)|&(?!(amp|lt|gt|quot|apos|#\\d+);)",
                    G_REGEX_DOTALL, 0, NULL);

    return arena_own(arena, g_regex_replace_literal(stray, utf8, -1, 0, "&amp;", 0, NULL), g_free);
}

const char *old_child_text(const struct element *element, const char *tag)
{
    const struct element *child = element_child(element, tag);

    return child ? child->text : "";
}

bool old_child_flag(const struct element *element, const char *tag)
{
    const struct element *child = element_child(element, tag);
    bool flag = false;

    return child && element_flag(child, &flag, NULL) && flag;
}

static struct old_file file_of(struct arena *arena, const struct element *info,
                               const struct element *ref)
{
    struct old_file file = {
        .name = old_child_text(info, "name"),
        .open_name = old_child_text(ref, "open_name"),
        .md5 = old_child_text(info, "md5_cksum"),
        .signature = old_child_text(info, "file_signature"),
        .certificate = old_child_text(info, "xml_signature"),
        .bytes = g_ascii_strtod(old_child_text(info, "nbytes"), NULL),
        .max_bytes = g_ascii_strtod(old_child_text(info, "max_nbytes"), NULL),
        .executable = old_child_flag(info, "executable"),
        .sticky = old_child_flag(info, "sticky"),
        .no_delete = old_child_flag(info, "no_delete"),
        .gzip = element_child(info, "gzipped_url") != NULL,
        .main_program = old_child_flag(ref, "main_program"),
        .copy_file = old_child_flag(ref, "copy_file"),
    };

    if (!*file.open_name)
        file.open_name = file.name;
    LIST_EACH (child, info->children)
        if (element_is(child, "url") || element_is(child, "download_url"))
            *LIST_ADD(arena, file.urls) = child->text;
    return file;
}

static const struct element *info_named(const struct element *root, const char *name)
{
    LIST_EACH (info, root->children)
        if (element_is(info, "file_info") && g_str_equal(old_child_text(info, "name"), name))
            return info;
    return NULL;
}

bool old_document_parse(struct arena *arena, const char *text, const char *body_tag,
                        struct old_document *document_r, GError **error)
{
    const struct element *root =
        xml_file_parse(arena, span_of(old_text_xml(arena, text)), "output_template", error);

    if (!root)
        return false;
    *document_r = (struct old_document){.body = element_child(root, body_tag)};
    if (!document_r->body)
        return fail(error, ERROR_INPUT, "its XML has no <%s>", body_tag);
    LIST_EACH (ref, document_r->body->children) {
        if (!element_is(ref, "file_ref"))
            continue;
        const char *name = old_child_text(ref, "file_name");
        const struct element *info = info_named(root, name);

        if (!info)
            return fail(error, ERROR_INPUT, "its XML has no <file_info> for %s", name);
        *LIST_ADD(arena, document_r->files) = file_of(arena, info, ref);
    }
    return true;
}

static void add_gpu(struct arena *arena, struct host *host, const char *kind, const char *model,
                    int64_t count)
{
    static const struct {
        const char *in_misc, *in_serialnum, *type;
    } vendors[] = {
        [GPU_NVIDIA] = {"nvidia", "CUDA", "NVIDIA"},
        [GPU_AMD] = {"amd", "CAL", "ATI"},
        [GPU_INTEL] = {"intel", "INTEL", "intel_gpu"},
        [GPU_APPLE] = {"apple", "apple_gpu", "apple_gpu"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(vendors); i++)
        if ((g_str_equal(kind, vendors[i].in_misc) || g_str_equal(kind, vendors[i].in_serialnum)) &&
            !host_find_gpu(host, vendors[i].type))
            *LIST_ADD(arena, host->gpus) = (struct gpu){
                .vendor = (enum gpu_vendor)i,
                .type = vendors[i].type,
                .model = old_text_line(arena, model, MAX_MODEL_BYTES),
                .count = (int)CLAMP(count, 1, MAX_GPUS),
                .amd.cal_version = "",
            };
}

/* "[BOINC|7.20.5][CUDA|GeForce RTX 3060|1|8191MB|57260|300]" */
static void read_serialnum(struct arena *arena, const char *serialnum, struct host *host)
{
    g_auto(GStrv) groups = g_strsplit_set(serialnum, "[]", -1);

    for (char **group = groups; *group; group++) {
        g_auto(GStrv) words = g_strsplit(*group, "|", -1);
        guint count = g_strv_length(words);

        if (count >= 2 && g_str_equal(words[0], "BOINC"))
            host->client_version = dotted_version(words[1]);
        else if (count >= 3)
            add_gpu(arena, host, words[0], words[1], strtoll(words[2], NULL, 10));
    }
}

void old_text_devices(struct arena *arena, const char *misc, const char *serialnum,
                      struct host *host)
{
    json_auto_t *root = *misc ? json_loads(misc, 0, NULL) : NULL;
    const char *client = json_string_value(json_object_get(root, "client_version"));
    const json_t *gpus = json_object_get(root, "gpus");

    if (client)
        host->client_version = dotted_version(client);
    else
        read_serialnum(arena, serialnum, host);
    for (size_t i = 0; i < json_array_size(gpus); i++) {
        const char *kind, *model;
        json_int_t count;

        if (json_unpack(json_array_get(gpus, i), "{ss ss sI}", "type", &kind, "model", &model,
                        "count", &count) == 0)
            add_gpu(arena, host, kind, model, count);
    }
}
