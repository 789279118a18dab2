#include "proto/request_values.h"

#include "proto/request.h"

#include <limits.h>
#include <math.h>

/* Far above any real figure, and low enough that a product of several stays finite. */
#define MAX_REAL 1e30
/* Far below any, and high enough that a quotient of several stays finite. Less is 0. */
#define MIN_REAL 1e-9
/* The largest whole number that a double, and so the reader, holds exactly. */
#define MAX_WIDE 9007199254740992.0

void values_start(const struct field *parent, void *owner)
{
    for (const struct field *field = parent->children; field->tag; field++) {
        void *value = (char *)owner + field->offset;

        if (field->kind == FIELD_TEXT)
            *(const char **)value = "";
        else if (field->kind == FIELD_SPAN)
            *(struct span *)value = span_of("");
        else if (field->kind == FIELD_INDEX)
            *(int *)value = -1;
        else if (field->kind == FIELD_GROUP)
            values_start(field, value);
    }
}

/* Anything but a finite number, such as Windows' "1.#INF00", is 0. */
static double number_within(const char *text, double low, double high)
{
    char *end;
    double number = g_ascii_strtod(text, &end);

    return *end || !isfinite(number) || fabs(number) < MIN_REAL ? 0 : CLAMP(number, low, high);
}

/* Each character of text stands for one of the client's bytes. Returns NULL if it is too long. */
static const char *string_of(struct arena *arena, char *text, size_t length)
{
    g_autofree char *valid = NULL;

    if (!g_str_is_ascii(text)) {
        char *bytes = text;

        for (const char *at = text; *at;) {
            gunichar byte = g_utf8_get_char(at);

            at = g_utf8_next_char(at);
            *bytes++ = (char)byte;
        }
        text = valid = g_utf8_make_valid(text, bytes - text);
        length = strlen(text);
    }
    return length > REQUEST_MAX_TEXT_BYTES ? NULL : arena_copy(arena, text, length);
}

static struct span span_numbered(const Spans *spans, const char *text)
{
    size_t index = (size_t)number_within(text, 0, INT_MAX);

    return *text && index < spans->count ? spans->items[index] : span_of("");
}

bool values_store(struct arena *arena, const struct field *field, void *value, char *text,
                  size_t length, const Spans *spans)
{
    while (length && g_ascii_isspace(text[length - 1]))
        text[--length] = '\0';
    for (; g_ascii_isspace(*text); length--)
        text++;

    switch (field->kind) {
    case FIELD_TEXT:
        *(const char **)value = string_of(arena, text, length);
        return *(const char **)value != NULL;
    case FIELD_REAL:
        *(double *)value = number_within(text, 0, MAX_REAL);
        break;
    case FIELD_COUNT:
        *(int *)value = (int)number_within(text, 0, INT_MAX);
        break;
    case FIELD_SIGNED:
    case FIELD_INDEX:
        *(int *)value = (int)number_within(text, INT_MIN, INT_MAX);
        break;
    case FIELD_WIDE:
        *(int64_t *)value = (int64_t)number_within(text, 0, MAX_WIDE);
        break;
    case FIELD_FLAG:
        *(bool *)value = !*text || number_within(text, 0, 1) > 0;
        break;
    case FIELD_SPAN:
        *(struct span *)value = span_numbered(spans, text);
        break;
    default:
        g_assert_not_reached();
    }
    return true;
}

/* A client runs tasks only on the first of its entries of one type. */
static void finish_gpus(struct host *host)
{
    static const char *const types[GPU_OTHER] = {"NVIDIA", "ATI", "intel_gpu", "apple_gpu"};
    size_t listed = host->gpus.count;

    host->gpus.count = 0;
    for (size_t i = 0; i < listed && host->gpus.count < HOST_MAX_GPU_TYPES; i++) {
        struct gpu gpu = host->gpus.items[i];

        if (gpu.vendor != GPU_OTHER)
            gpu.type = types[gpu.vendor];
        if (!*gpu.model)
            gpu.model = *gpu.opencl.name ? gpu.opencl.name : gpu.type;
        gpu.have_opencl |= gpu.vendor == GPU_OTHER && gpu.opencl.present;
        if (gpu.count > 0 && *gpu.type && !host_find_gpu(host, gpu.type))
            host->gpus.items[host->gpus.count++] = gpu;
    }
}

static void finish_distros(struct host *host)
{
    size_t allowed = 0;

    LIST_EACH (distro, host->wsl_distros)
        if (!distro->disallowed)
            host->wsl_distros.items[allowed++] = *distro;
    host->wsl_distros.count = allowed;
}

void values_finish(struct arena *arena, struct request_draft *draft)
{
    struct request *request = &draft->request;
    struct host *host = &request->host;

    host->client_version =
        MIN(draft->major, 9999) * 10000 + MIN(draft->minor, 99) * 100 + MIN(draft->release, 99);
    *LIST_ADD(arena, host->platforms) = draft->platform;
    LIST_EACH (platform, draft->alt_platforms)
        *LIST_ADD(arena, host->platforms) = *platform;
    finish_gpus(host);
    finish_distros(host);
    LIST_EACH (held, request->held)
        if (held->version_index < 0 || (size_t)held->version_index >= request->versions.count)
            held->version_index = -1;
}
