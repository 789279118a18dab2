#include "tools/jobs/batch.h"

#define MAX_PRIORITY 1000000

bool batch_find(const struct cli *cli, const char *name, struct batch_view *batch_r, GError **error)
{
    return db_batch_view(cli->db, cli->arena, name, batch_r, error) &&
           (batch_r->row.id != 0 ||
            fail(error, ERROR_INPUT, "there is no batch \"%s\"; `tender batch` lists them", name));
}

bool batch_parse_priority(const char *text, int *priority_r, GError **error)
{
    gint64 priority;

    if (!g_ascii_string_to_signed(text, 10, -MAX_PRIORITY, MAX_PRIORITY, &priority, NULL))
        return fail(error, ERROR_INPUT, "the priority is \"%s\"; give a whole number from %d to %d",
                    text, -MAX_PRIORITY, MAX_PRIORITY);
    *priority_r = (int)priority;
    return true;
}

static const char *problem_message(const json_t *problems, size_t index)
{
    return cell_string(json_array_get(problems, index), "message");
}

void batch_show_problems(const json_t *problems)
{
    if (json_array_size(problems) > 0)
        output_text("\nNeeds attention:");
    for (size_t i = 0; i < json_array_size(problems); i++)
        output_text("- %s", problem_message(problems, i));
}

void batch_warn_if_stuck(const struct cli *cli, const char *name)
{
    g_autoptr(GError) error = NULL;
    struct batch_view batch;
    json_auto_t *problems = batch_find(cli, name, &batch, &error)
                                ? batch_problems(CLI_INQUIRY(cli), &batch, 1, &error)
                                : NULL;

    if (!problems)
        output_warning("could not check that hosts can take the jobs: %s", error->message);
    for (size_t i = 0; i < json_array_size(problems); i++)
        output_warning("%s", problem_message(problems, i));
}
