#include "model/task.h"

#include "base/layout.h"

#include <inttypes.h>
#include <stdlib.h>

#define OUTPUT_PREFIX "out_"
#define UPLOAD_FOLDERS 1000

const char *task_name_of(struct arena *arena, const char *job_name, int64_t task_id,
                         const char *tag)
{
    return arena_printf(arena, "%s_%d%s", job_name, task_copy(task_id), tag);
}

const char *task_output_name(struct arena *arena, int64_t task_id, int64_t nonce, size_t index)
{
    return arena_printf(arena, OUTPUT_PREFIX "%" PRId64 "_%016" PRIx64 "_%zu", task_id, nonce,
                        index);
}

int64_t task_of_output(const char *name)
{
    if (!g_str_has_prefix(name, OUTPUT_PREFIX))
        return 0;
    const char *rest = name + strlen(OUTPUT_PREFIX);
    size_t length = strspn(rest, "0123456789abcdef_");

    return rest[length] || length > 64 ? 0 : strtoll(rest, NULL, 10);
}

const char *task_output_path(struct arena *arena, const char *name)
{
    int folder = (int)(task_job_id(task_of_output(name)) % UPLOAD_FOLDERS);

    return arena_printf(arena, PATH_UPLOAD "/%03d/%s", folder, name);
}
