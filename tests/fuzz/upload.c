/* Any bytes as the header of an upload. */
#include "proto/upload.h"
#include "fuzz.h"
#include "model/task.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(GError) error = NULL;
    struct upload_request request;
    bool taken = upload_parse(arena, arena_copy(arena, (const char *)data, size), &request, &error);

    assert_taken_or_explained(taken, error, "th");
    if (!taken)
        return 0;
    /* This test is all that stands between a name and the file system. */
    if (task_of_output(request.name) > 0)
        g_assert_null(strpbrk(request.name, "/.\\\n"));
    if (request.size_query)
        return 0;
    g_assert_nonnull(request.token);
    g_assert_cmpuint(strlen(request.md5), ==, 32);
    g_assert_true(request.bytes >= 0 && request.max_bytes >= 0 && request.offset >= 0);
    return 0;
}
