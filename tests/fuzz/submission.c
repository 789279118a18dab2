/* Any bytes as a list of jobs. Its length picks the rules. */
#include "fuzz.h"
#include "proto/job_list.h"

static bool check_job(const struct listed_job *job, void *context, GError **error G_GNUC_UNUSED)
{
    const struct job_rules *rules = context;

    g_assert_cmpint(job->line, >=, 1);
    g_assert_true(text_is_name(job->name) && !strchr(job->name, '/') && *job->name != '.');
    g_assert_true(g_utf8_validate(job->args, -1, NULL));
    g_assert_cmpuint(job->input_count, ==, rules->inputs);
    for (size_t i = 0; i < job->input_count; i++)
        g_assert_true(g_utf8_validate(job->inputs[i], -1, NULL));
    assert_amount(job->size.fpops);
    assert_amount(job->size.memory_bytes);
    assert_amount(job->size.disk_bytes);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    struct job_rules rules = {.inputs = size % 2, .for_windows = size / 2 % 2};
    FILE *stream = fmemopen((void *)data, size, "r");
    bool taken = job_list_read(stream, rules, check_job, &rules, &error);

    assert_taken_or_explained(taken, error, "line ");
    fclose(stream);
    return 0;
}
