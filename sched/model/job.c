#include "model/job.h"

#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static int magnitude(double value, double smallest, double doublings)
{
    return (int)fmin(99, ceil(log2(fmax(1, value / smallest)) / doublings));
}

int job_size_class(struct job_size size)
{
    return magnitude(size.memory_bytes, 256 * MEGABYTE, 0.25) * 10000 +
           magnitude(size.disk_bytes, 256 * MEGABYTE, 1) * 100 + magnitude(size.fpops, 1e11, 3);
}

void job_inputs_append(GString *inputs, const struct job_input *input)
{
    g_string_append_printf(inputs, "%s %s %" PRId64 " %" PRId64 "\n", input->name, input->md5,
                           input->bytes, input->gzipped_bytes);
}

bool job_inputs_next(const char **inputs, struct job_input *input_r)
{
    const char *line = *inputs;
    const char *end = strchr(line, '\n');
    size_t hashes = sizeof input_r->name + sizeof input_r->md5;
    char *rest;

    if (!end || (size_t)(end - line) < hashes)
        return false;
    *input_r = (struct job_input){0};
    memcpy(input_r->name, line, sizeof input_r->name - 1);
    memcpy(input_r->md5, line + sizeof input_r->name, sizeof input_r->md5 - 1);
    input_r->bytes = strtoll(line + hashes, &rest, 10);
    input_r->gzipped_bytes = strtoll(rest, NULL, 10);
    *inputs = end + 1;
    return true;
}

const char *job_input_path(struct arena *arena, const char *name)
{
    return arena_printf(arena, "%.2s/%s", name, name);
}

bool job_input_is_name(const char *name)
{
    return strspn(name, "0123456789abcdef") == 64 && !name[64];
}
