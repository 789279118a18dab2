#include "tools/apps/app_draft.h"

#include "base/text.h"
#include "proto/template.h"
#include "tools/apps/admin_program.h"
#include "tools/apps/app_constants.h"
#include "tools/files/admin_file.h"

#define UNSET (-1)

static struct {
    char *title, *input_template, *output_template, **files;
    char *quorum, *max_errors, *max_total, *max_successes, *deadline;
    char *validator, *assimilator, *homogeneity;
    gboolean adaptive, non_cpu_intensive;
} given = {.adaptive = UNSET, .non_cpu_intensive = UNSET};

const GOptionEntry app_options[] = {
    {"title", 0, 0, G_OPTION_ARG_STRING, &given.title, "the name that volunteers see", "TEXT"},
    {"input-template", 0, 0, G_OPTION_ARG_FILENAME, &given.input_template,
     "its input files, and defaults for its jobs", "FILE"},
    {"output-template", 0, 0, G_OPTION_ARG_FILENAME, &given.output_template, "its output files",
     "FILE"},
    {"file", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.files,
     "a constant file that the input template names (repeats)", "FILE"},
    {"quorum", 0, 0, G_OPTION_ARG_STRING, &given.quorum,
     "results from different accounts that must agree (1)", "N"},
    {"validator", 0, 0, G_OPTION_ARG_FILENAME, &given.validator,
     "present, bitwise or a program (bitwise if the quorum is above 1)", "HOW"},
    {"assimilator", 0, 0, G_OPTION_ARG_FILENAME, &given.assimilator,
     "a program to run on each finished job, or none", "PROGRAM"},
    {"adaptive", 0, 0, G_OPTION_ARG_NONE, &given.adaptive,
     "replicate only some of the jobs of trusted hosts", NULL},
    {"no-adaptive", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &given.adaptive,
     "replicate every job (the default)", NULL},
    {"homogeneity", 0, 0, G_OPTION_ARG_STRING, &given.homogeneity,
     "what a job's hosts must share: none, os, cpu or version (none)", "KIND"},
    {"deadline", 0, 0, G_OPTION_ARG_STRING, &given.deadline,
     "from sending a task to its deadline (7d)", "TIME"},
    {"max-errors", 0, 0, G_OPTION_ARG_STRING, &given.max_errors,
     "failed tasks that a job survives (3)", "N"},
    {"max-total", 0, 0, G_OPTION_ARG_STRING, &given.max_total, "most tasks for a job (quorum + 9)",
     "N"},
    {"max-successes", 0, 0, G_OPTION_ARG_STRING, &given.max_successes,
     "most results with no agreement (quorum + 4)", "N"},
    {"non-cpu-intensive", 0, 0, G_OPTION_ARG_NONE, &given.non_cpu_intensive,
     "one task at a time, beside a host's other work", NULL},
    {"cpu-intensive", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE, &given.non_cpu_intensive,
     "ordinary tasks (the default)", NULL},
    {0},
};

static const char *const validator_names[] = {
    [VALIDATOR_PRESENT] = "present",
    [VALIDATOR_BITWISE] = "bitwise",
};

static const char *const homogeneity_names[] = {
    [HOMOGENEITY_NONE] = "none",
    [HOMOGENEITY_OS] = "os",
    [HOMOGENEITY_CPU] = "cpu",
    [HOMOGENEITY_VERSION] = "version",
};

const char *app_validator_name(const struct app *app)
{
    return app->validator == VALIDATOR_PROGRAM ? app->validator_program
                                               : validator_names[app->validator];
}

const char *app_homogeneity_name(const struct app *app)
{
    return homogeneity_names[app->homogeneity];
}

struct app app_draft_defaults(const char *name)
{
    return (struct app){
        .name = name,
        .title = name,
        .quorum = 1,
        .max_errors = 3,
        .max_total = 10,
        .max_successes = 5,
        .delay_seconds = 7 * DAY,
        .validator = VALIDATOR_PRESENT,
        .validator_program = "",
        .assimilator_program = "",
    };
}

static bool read_input_template(struct cli *cli, struct app_draft *draft,
                                struct download_set *downloads, GError **error)
{
    const char *path = given.input_template;
    g_autoptr(GString) xml = g_string_new("");
    struct span text;

    if (!path)
        return !given.files || fail(error, ERROR_INPUT, "--file goes with --input-template");
    if (!admin_file_read(cli->arena, path, &text, error))
        return false;
    if (!template_parse_input(cli->arena, text, &draft->app.input, error) ||
        !app_constants_add(&draft->app.input, path, given.files, downloads, error))
        return admin_file_blame(path, error);
    template_write_input(xml, &draft->app.input);
    draft->templates.input = span_of(arena_text(cli->arena, xml->str));
    return true;
}

static bool read_output_template(struct cli *cli, struct app_draft *draft, GError **error)
{
    const char *path = given.output_template;

    return !path || (admin_file_read(cli->arena, path, &draft->templates.output, error) &&
                     (template_parse_output(cli->arena, draft->templates.output, &draft->app.output,
                                            error) ||
                      admin_file_blame(path, error)));
}

/* From the option, or else from the template unless that is 0; or else it stays. */
static bool set_count(int *count, const char *option, const char *text, int from_template, int min,
                      int max, GError **error)
{
    gint64 value = from_template > 0 ? MAX(from_template, min) : *count;

    if (text ? !g_ascii_string_to_signed(text, 10, min, max, &value, NULL) : value > max)
        return fail(error, ERROR_INPUT, "give %s a whole number from %d to %d", option, min, max);
    *count = (int)value;
    return true;
}

static bool set_counts(struct app *app, const struct input_template *template, GError **error)
{
    int old_quorum = app->quorum;

    if (!set_count(&app->quorum, "--quorum", given.quorum, template->quorum, 1, APP_MAX_QUORUM,
                   error))
        return false;
    app->max_total += app->quorum - old_quorum;
    app->max_successes += app->quorum - old_quorum;
    /* Replicas that are never compared would check nothing. */
    if (old_quorum == 1 && app->quorum > 1 && app->validator == VALIDATOR_PRESENT)
        app->validator = VALIDATOR_BITWISE;
    return set_count(&app->max_errors, "--max-errors", given.max_errors, template->max_errors, 0,
                     APP_MAX_RESULTS, error) &&
           set_count(&app->max_total, "--max-total", given.max_total, template->max_total,
                     app->quorum, APP_MAX_RESULTS, error) &&
           set_count(&app->max_successes, "--max-successes", given.max_successes,
                     template->max_successes, app->quorum, APP_MAX_RESULTS, error);
}

static bool set_deadline(struct app *app, const struct input_template *template, GError **error)
{
    if (template->delay_seconds > 0)
        app->delay_seconds = template->delay_seconds;
    if ((given.deadline && !text_parse_seconds(given.deadline, &app->delay_seconds)) ||
        app->delay_seconds < 1 || app->delay_seconds > APP_MAX_DEADLINE_SECONDS)
        return fail(error, ERROR_INPUT, "give --deadline a time from 1s to 3650d, such as 36h");
    return true;
}

static bool set_program(const struct cli *cli, const char *path, const char *expected,
                        const char **program_r, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return fail(error, ERROR_INPUT, "there is no file %s; %s the path of a program", path,
                    expected);
    return admin_program_take(cli, path, program_r, error);
}

static int index_of(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (g_ascii_strcasecmp(name, names[i]) == 0)
            return (int)i;
    return -1;
}

static bool set_validator(const struct cli *cli, struct app *app, GError **error)
{
    int index = index_of(given.validator, validator_names, G_N_ELEMENTS(validator_names));

    app->validator = index < 0 ? VALIDATOR_PROGRAM : (enum validator)index;
    app->validator_program = "";
    return index >= 0 || set_program(cli, given.validator, "--validator takes present, bitwise or",
                                     &app->validator_program, error);
}

static bool set_assimilator(const struct cli *cli, struct app *app, GError **error)
{
    app->assimilator_program = "";
    return g_ascii_strcasecmp(given.assimilator, "none") == 0 ||
           set_program(cli, given.assimilator, "--assimilator takes none or",
                       &app->assimilator_program, error);
}

static bool set_homogeneity(struct app *app, GError **error)
{
    int index = index_of(given.homogeneity, homogeneity_names, G_N_ELEMENTS(homogeneity_names));

    if (index < 0)
        return fail(error, ERROR_INPUT, "--homogeneity takes none, os, cpu or version");
    app->homogeneity = (enum homogeneity)index;
    return true;
}

/* A client loses a title with "<" in it when it restarts. */
static bool set_title(struct app *app, GError **error)
{
    app->title = g_strstrip(given.title);
    return (*app->title && strlen(app->title) <= APP_MAX_TITLE_BYTES && !strchr(app->title, '<') &&
            text_is_one_line(app->title)) ||
           fail(error, ERROR_INPUT, "--title takes one line of up to %d bytes, without <",
                APP_MAX_TITLE_BYTES);
}

bool app_draft_apply(struct cli *cli, struct app_draft *draft, struct download_set *downloads,
                     GError **error)
{
    static const struct input_template silent;
    struct app *app = &draft->app;
    const struct input_template *template = given.input_template ? &app->input : &silent;

    if (given.adaptive != UNSET)
        app->adaptive = given.adaptive;
    if (given.non_cpu_intensive != UNSET)
        app->non_cpu_intensive = given.non_cpu_intensive;
    return read_input_template(cli, draft, downloads, error) &&
           read_output_template(cli, draft, error) && set_counts(app, template, error) &&
           set_deadline(app, template, error) && (!given.title || set_title(app, error)) &&
           (!given.validator || set_validator(cli, app, error)) &&
           (!given.assimilator || set_assimilator(cli, app, error)) &&
           (!given.homogeneity || set_homogeneity(app, error)) &&
           (!app->adaptive || app->quorum > 1 ||
            fail(error, ERROR_INPUT,
                 "adaptive replication needs a quorum of 2 or more, for hosts not yet trusted"));
}
